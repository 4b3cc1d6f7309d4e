# Builds and runs the project in this folder, in WORK, with a Tenloom that comes FROM one of these:
#
#   prefix  the build in BUILD, installed and then moved
#   deb     the package of that build, unpacked
#   git     the commit that is checked out in SOURCE, fetched and built afresh
cmake_minimum_required(VERSION 3.25)

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${WORK} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(capture result)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${output}" PARENT_SCOPE)
endfunction()

function(refuse_links program pattern)
  file(STRINGS ${WORK}/outside/${program} found REGEX ${pattern})
  if(found)
    message(FATAL_ERROR "${program} links ${found}")
  endif()
endfunction()

file(REMOVE_RECURSE ${WORK})
file(COPY ${CMAKE_CURRENT_LIST_DIR}/ DESTINATION ${WORK}/project)

file(READ ${SOURCE}/README.md readme)
if(NOT readme MATCHES "```cpp\n([^`]*int main[^`]*)```")
  message(FATAL_ERROR "README.md has no C++ program")
endif()
file(WRITE ${WORK}/project/readme.cpp "${CMAKE_MATCH_1}")

if(FROM STREQUAL "prefix")
  run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${WORK}/installed)
  file(RENAME ${WORK}/installed "${WORK}/moved here")
  set(origin "-DCMAKE_PREFIX_PATH=${WORK}/moved here")
elseif(FROM STREQUAL "deb")
  run(${CMAKE_CPACK_COMMAND} --config ${BUILD}/CPackConfig.cmake -B ${WORK}/package)
  file(GLOB package ${WORK}/package/*.deb)
  capture(depends dpkg-deb --field ${package} Depends)
  if(NOT depends MATCHES "libllvm" OR NOT depends MATCHES "libfmt")
    message(FATAL_ERROR "the package depends on only: ${depends}")
  endif()
  run(dpkg-deb --extract ${package} unpacked)
  set(origin -DCMAKE_PREFIX_PATH=${WORK}/unpacked/usr)
else()
  capture(commit git -C ${SOURCE} rev-parse HEAD)
  set(origin -DGIT_URL=file://${SOURCE} -DGIT_COMMIT=${commit} -DCMAKE_BUILD_TYPE=Release)
endif()

run(${CMAKE_COMMAND} -S project -B outside -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER} ${origin})
run(${CMAKE_COMMAND} --build outside --target write_weights)
# The second round shows that a changed constant rebuilds the kernel.
foreach(weight 2 3)
  run(outside/write_weights project/weights.npy ${weight})
  run(${CMAKE_COMMAND} --build outside)
  run(outside/app ${weight})
endforeach()
run(outside/program)
run(${CMAKE_COMMAND} --build outside --target library)
run(outside/load_library outside/layer.so 3)
refuse_links(app "libtenloom|libLLVM")
refuse_links(load_library "libtenloom\\.|libLLVM")

file(REMOVE_RECURSE ${WORK})
