# Turns runtime/embedded/*.hpp into string literals, for codegen/cpp/runtime_parts.cpp to paste into generated C++.
# This happens as CMake configures, so that clang-tidy finds the file without a build.

block()
  file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/embedded/*.hpp)
  list(APPEND headers ${PROJECT_SOURCE_DIR}/include/tenloom/runtime/tile_arguments.hpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})

  set(entries "")
  foreach(header ${headers})
    cmake_path(GET header FILENAME name)
    file(READ ${header} text)
    string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()

  set(folder ${PROJECT_BINARY_DIR}/embedded)
  file(CONFIGURE OUTPUT ${folder}/embedded_headers.inc CONTENT "@entries@" @ONLY)
  target_include_directories(tenloom_codegen PRIVATE ${folder})
endblock()
