# What find_package(tenloom) reads. The libraries' own dependencies are private, so there is nothing more to find.

include(${CMAKE_CURRENT_LIST_DIR}/tenloomTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/add_kernel.cmake)
