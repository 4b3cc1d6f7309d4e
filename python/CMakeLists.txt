find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS binding/*.cpp)
nanobind_add_module(tenloom_python NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(tenloom_python PRIVATE tenloom::tenloom tenloom_options dlpack::dlpack)
set_property(SOURCE binding/module.cpp APPEND PROPERTY COMPILE_DEFINITIONS TENLOOM_VERSION="${PROJECT_VERSION}")
set_target_properties(tenloom_python PROPERTIES
  OUTPUT_NAME _core
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/tenloom
  INSTALL_RPATH $ORIGIN)

if(SKBUILD)
  # A wheel cannot hold links, so each library gets one name.
  get_target_property(abi_version tenloom SOVERSION)
  set_target_properties(tenloom tenloom_runtime PROPERTIES VERSION ${abi_version})
  install(TARGETS tenloom_python tenloom tenloom_runtime LIBRARY DESTINATION tenloom NAMELINK_SKIP)
else()
  # With links to the sources beside the extension, this folder of the build works as a PYTHONPATH.
  file(GLOB parts RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS tenloom/*.py tenloom/jax)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/tenloom)
  foreach(part ${parts})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${part} ${CMAKE_CURRENT_BINARY_DIR}/${part} SYMBOLIC)
  endforeach()
endif()
