find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tenloom_cli ${sources})
target_link_libraries(tenloom_cli PRIVATE tenloom::tenloom tenloom_options CLI11::CLI11 nlohmann_json::nlohmann_json)
tenloom_join_sources(tenloom_cli)
set_target_properties(tenloom_cli PROPERTIES OUTPUT_NAME tenloom RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_property(SOURCE command_line.cpp APPEND PROPERTY COMPILE_DEFINITIONS TENLOOM_VERSION="${PROJECT_VERSION}")
