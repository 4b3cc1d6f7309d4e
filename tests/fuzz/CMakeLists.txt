add_executable(tenloom_fuzz_schedules schedules.cpp $<TARGET_OBJECTS:tenloom_tests_support>)
target_link_libraries(tenloom_fuzz_schedules PRIVATE tenloom::tenloom tenloom_options ${CMAKE_DL_LIBS})

add_executable(tenloom_fuzz_seeds seeds.cpp ../operators/cases.cpp $<TARGET_OBJECTS:tenloom_tests_support>)
target_link_libraries(tenloom_fuzz_seeds PRIVATE tenloom::tenloom tenloom_options ${CMAKE_DL_LIBS})
target_compile_definitions(tenloom_fuzz_seeds PRIVATE TENLOOM_SOURCE="${PROJECT_SOURCE_DIR}")

# Every build compiles the readers' fuzzers, so that they stay in step and are linted. Only one can link them.
foreach(name reader ten jaxpr npy safetensors)
  add_library(tenloom_fuzz_${name}_object OBJECT ${name}.cpp)
  target_link_libraries(tenloom_fuzz_${name}_object PRIVATE tenloom_options nlohmann_json::nlohmann_json)
  if(TENLOOM_SANITIZE STREQUAL "address" AND NOT name STREQUAL "reader")
    add_executable(tenloom_fuzz_${name})
    target_link_libraries(tenloom_fuzz_${name} PRIVATE
      tenloom_fuzz_${name}_object tenloom_fuzz_reader_object tenloom::tenloom tenloom_options)
    target_link_options(tenloom_fuzz_${name} PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()
