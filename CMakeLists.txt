cmake_minimum_required(VERSION 3.25)
# C is enabled only because LLVM's package runs C checks.
project(tenloom VERSION 0.1.0 DESCRIPTION "A tensor-expression compiler" LANGUAGES C CXX)

option(TENLOOM_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TENLOOM_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(TENLOOM_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(TENLOOM_BENCH "Build the benchmarks, which need OpenBLAS, oneDNN, SLEEF and Halide" OFF)
option(TENLOOM_PYTHON "Build the Python package, which needs Python and nanobind" OFF)
option(TENLOOM_WERROR "Treat compiler warnings as errors" OFF)
set(TENLOOM_PEERS "" CACHE PATH "The prefix that holds OpenBLAS, oneDNN and SLEEF for the benchmarks")

find_package(Threads REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG)
find_package(dlpack REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED)
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)

include(cmake/options.cmake)
include(cmake/targets.cmake)

tenloom_add_library(tenloom_runtime runtime)
tenloom_find_sources(runtime_sources runtime)
target_sources(tenloom_runtime PRIVATE ${runtime_sources})
target_link_libraries(tenloom_runtime PRIVATE dlpack::dlpack nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

tenloom_add_library(tenloom tenloom)
file(GLOB_RECURSE public_headers CONFIGURE_DEPENDS include/*.hpp)
target_sources(tenloom PRIVATE ${public_headers})
# Debian's LLVM target is a link that only the development package has. With that link's folder in the run path,
# dpkg-shlibdeps would at times miss the dependency on the library's own package.
get_target_property(llvm_library LLVM LOCATION)
file(REAL_PATH ${llvm_library} llvm_library)
target_link_libraries(tenloom PUBLIC tenloom_runtime PRIVATE ${llvm_library})
tenloom_add_part(tenloom edsl Boost::headers nlohmann_json::nlohmann_json)
tenloom_add_part(tenloom schedules nlohmann_json::nlohmann_json)
tenloom_add_part(tenloom codegen nlohmann_json::nlohmann_json)

# Only these files can see LLVM's headers, which are slow to compile.
tenloom_find_sources(llvm_sources codegen/llvm)
list(TRANSFORM LLVM_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE llvm_includes)
set_property(SOURCE ${llvm_sources} APPEND PROPERTY COMPILE_OPTIONS ${llvm_includes})

include(cmake/embed.cmake)

add_subdirectory(cli)
add_executable(tenloom::cli ALIAS tenloom_cli)
include(cmake/add_kernel.cmake)

if(TENLOOM_INSTALL)
  include(cmake/install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/package.cmake)
  endif()
endif()
if(TENLOOM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(TENLOOM_EXAMPLES)
  add_subdirectory(examples)
endif()
if(TENLOOM_PYTHON)
  add_subdirectory(python)
endif()
if(TENLOOM_BENCH)
  add_subdirectory(bench)
endif()
