# A project of its own: copy this folder anywhere, and name Tenloom's prefix in CMAKE_PREFIX_PATH.
cmake_minimum_required(VERSION 3.20)
project(camera LANGUAGES CXX)

# As part of Tenloom's own build, the command is there already.
if(NOT TARGET tenloom::cli)
  find_package(tenloom 0.1 REQUIRED)
endif()

add_executable(camera main.cpp)
tenloom_add_kernel(camera camera.ten TARGETS avx2 neon generic FUNCTIONS camera)
