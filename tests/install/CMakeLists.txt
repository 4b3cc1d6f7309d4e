# A user's project, which knows Tenloom only as an installed package.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)

find_package(tenloom 0.1 REQUIRED)

add_executable(matmul ../../examples/matmul.cpp)
target_link_libraries(matmul PRIVATE tenloom::tenloom)
