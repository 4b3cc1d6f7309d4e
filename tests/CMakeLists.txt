find_package(doctest REQUIRED)

# Tests spend their time in the library and in generated code, and the rest in support/, so optimising further only slows the build.
string(REPLACE "-O2" "-O1" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

if(TENLOOM_SANITIZE)
  include(sanitizers.cmake)
endif()

file(GLOB top_sources CONFIGURE_DEPENDS *.cpp)
add_executable(tenloom_tests ${top_sources})
target_link_libraries(tenloom_tests PRIVATE tenloom::tenloom tenloom_options doctest::doctest ${CMAKE_DL_LIBS})

file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "^install/|^fuzz/|^sweep/")

set(folders ${sources})
list(FILTER folders INCLUDE REGEX "/")
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
foreach(folder ${folders})
  tenloom_add_part(tenloom_tests ${folder} doctest::doctest)
  # A local name of one file may be a global name of another that is compiled with it.
  set_target_properties(tenloom_tests_${folder} PROPERTIES TENLOOM_MAY_SHADOW ${TENLOOM_UNITY})
  if(NOT folder STREQUAL "support")
    target_compile_options(tenloom_tests_${folder} PRIVATE -O0)
  endif()
  target_compile_definitions(tenloom_tests_${folder} PRIVATE TENLOOM_SOURCE="${PROJECT_SOURCE_DIR}"
    TENLOOM_CASES="${CMAKE_CURRENT_SOURCE_DIR}/cases" TENLOOM_COMMAND="$<TARGET_FILE:tenloom_cli>")
endforeach()

# This replaces operator new, which g++ misjudges where it sees both that and its users.
set_source_files_properties(support/allocations.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(fuzz)

add_executable(tenloom_sweep sweep/main.cpp)
target_link_libraries(tenloom_sweep PRIVATE tenloom::tenloom tenloom_options)
target_compile_options(tenloom_sweep PRIVATE -O2)

target_link_libraries(tenloom_tests_cli PRIVATE nlohmann_json::nlohmann_json)
add_dependencies(tenloom_tests tenloom_cli)

# CTest sees one test for each file, and so can run the files side by side.
list(FILTER sources EXCLUDE REGEX "^support/|^main.cpp$")
foreach(source ${sources})
  cmake_path(REMOVE_EXTENSION source OUTPUT_VARIABLE name)
  add_test(NAME ${name} COMMAND tenloom_tests --source-file=*tests/${source})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache
    ENVIRONMENT_MODIFICATION "${test_environment}")
endforeach()
# The longest start first, so that none is left to run alone.
set_tests_properties(codegen/random_test cli/cases_test schedules/networks_test codegen/operations_test hardening/targets_test
  PROPERTIES COST 60)
if(TENLOOM_SANITIZE)
  set_property(TEST hardening/large_tensors_test APPEND PROPERTY ENVIRONMENT OPTIMISATION=-O1)
endif()

# Adds the test that an outside project can use a Tenloom that comes `from` somewhere. Further arguments go to add_test.
function(tenloom_add_install_test from)
  add_test(NAME install/${from} ${ARGN} COMMAND ${CMAKE_COMMAND}
    -DFROM=${from} -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR}
    -DWORK=${CMAKE_CURRENT_BINARY_DIR}/install/${from} -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/install/run.cmake)
endfunction()

find_program(TENLOOM_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(TENLOOM_INSTALL)
  find_program(TENLOOM_PYTHON3 python3 REQUIRED)
  add_test(NAME docs/pages COMMAND ${TENLOOM_PYTHON3} -B ${CMAKE_CURRENT_SOURCE_DIR}/docs/pages.py ${PROJECT_BINARY_DIR})
  set_tests_properties(docs/pages PROPERTIES TIMEOUT 900)
  tenloom_add_install_test(prefix)
  if(TENLOOM_DPKG_SHLIBDEPS)
    tenloom_add_install_test(deb)
  endif()
endif()
# This one builds all of Tenloom again, so it runs only under `ctest -C package`.
tenloom_add_install_test(git CONFIGURATIONS package)
