# Each source here is one program. stb reads and writes pictures.

find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)
find_library(STB_LIBRARY stb REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_include_directories(${name} SYSTEM PRIVATE ${STB_INCLUDE_DIR})
  target_link_libraries(${name} PRIVATE tenloom::tenloom tenloom_options ${STB_LIBRARY})
endforeach()

add_subdirectory(camera)
target_link_libraries(camera PRIVATE tenloom_options)
# Its source includes a generated header, and the linter reads the compile commands without building.
set_target_properties(camera PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# These check their own results.
if(TENLOOM_TESTS)
  add_test(NAME examples/add_vectors COMMAND add_vectors)
  add_test(NAME examples/camera COMMAND camera)
  add_test(NAME examples/encoder COMMAND encoder 16)
  add_test(NAME examples/lstm COMMAND lstm)
  add_test(NAME examples/matmul COMMAND matmul)
  add_test(NAME examples/resnet18 COMMAND resnet18 --check)
  add_test(NAME examples/yolov5n COMMAND yolov5n 96)
endif()
