# A user's project. run.cmake copies it elsewhere, and adds readme.cpp and weights.npy.
# docs/installing.md quotes its lines.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES C CXX)

if(DEFINED GIT_URL)
  include(FetchContent)
  FetchContent_Declare(tenloom GIT_REPOSITORY ${GIT_URL} GIT_TAG ${GIT_COMMIT})
  set(settings "${CMAKE_BUILD_TYPE} ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE} ${CMAKE_CXX_EXTENSIONS}")
  FetchContent_MakeAvailable(tenloom)
  if(NOT settings STREQUAL "${CMAKE_BUILD_TYPE} ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE} ${CMAKE_CXX_EXTENSIONS}"
     OR TARGET tenloom_tests OR TARGET filter_bank OR TENLOOM_WERROR)
    message(FATAL_ERROR "Tenloom's own development settings reached the project that fetched it")
  endif()
else()
  find_package(tenloom 0.1 REQUIRED)
endif()

add_executable(program readme.cpp)
target_link_libraries(program PRIVATE tenloom::tenloom)

add_executable(write_weights write_weights.cpp)
target_link_libraries(write_weights PRIVATE tenloom::runtime)

add_executable(load_library load_library.cpp)
target_link_libraries(load_library PRIVATE tenloom::runtime)
add_custom_target(library tenloom::cli emit ${PROJECT_SOURCE_DIR}/layer.ten --fn layer --to shared -o layer.so VERBATIM)

add_executable(app main.c)
target_link_libraries(app m)
tenloom_add_kernel(app layer.ten TARGETS avx2 generic FUNCTIONS layer)
