# One program that times Tenloom beside its peers, which come from the prefix TENLOOM_PEERS if that is set.

find_path(ONEDNN_INCLUDE_DIR dnnl.hpp HINTS ${TENLOOM_PEERS}/include REQUIRED)
find_path(OPENBLAS_INCLUDE_DIR openblas_config.h HINTS ${TENLOOM_PEERS}/include PATH_SUFFIXES openblas REQUIRED)
find_library(ONEDNN_LIBRARY dnnl HINTS ${TENLOOM_PEERS}/lib REQUIRED)
find_library(OPENBLAS_LIBRARY openblas HINTS ${TENLOOM_PEERS}/lib REQUIRED)
find_path(SLEEF_INCLUDE_DIR sleef.h HINTS ${TENLOOM_PEERS}/include REQUIRED)
find_library(SLEEF_LIBRARY sleef HINTS ${TENLOOM_PEERS}/lib REQUIRED)
find_path(HALIDE_INCLUDE_DIR Halide.h PATH_SUFFIXES halide14 REQUIRED)
find_library(HALIDE_LIBRARY NAMES Halide14 Halide REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tenloom_bench ${sources})
tenloom_join_sources(tenloom_bench)
target_include_directories(tenloom_bench SYSTEM PRIVATE ${ONEDNN_INCLUDE_DIR} ${OPENBLAS_INCLUDE_DIR} ${HALIDE_INCLUDE_DIR}
  ${SLEEF_INCLUDE_DIR})
target_link_libraries(tenloom_bench PRIVATE tenloom::tenloom tenloom_options ${ONEDNN_LIBRARY} ${OPENBLAS_LIBRARY}
  ${HALIDE_LIBRARY} ${SLEEF_LIBRARY})

# conda-forge builds oneDNN against newer run-time libraries than a system may have, and puts them beside it.
foreach(runtime stdc++ gomp)
  if(TENLOOM_PEERS AND EXISTS ${TENLOOM_PEERS}/lib/lib${runtime}.so)
    target_link_libraries(tenloom_bench PRIVATE ${TENLOOM_PEERS}/lib/lib${runtime}.so)
  else()
    target_link_libraries(tenloom_bench PRIVATE ${runtime})
  endif()
endforeach()

# Schedules are read as the program runs, so trying another needs no build.
set_property(SOURCE schedules.cpp PROPERTY COMPILE_DEFINITIONS
  TENLOOM_BENCH_SCHEDULES="${CMAKE_CURRENT_SOURCE_DIR}/schedules")

# The peak is that of this machine's widest fused multiply-add, in any kind of build.
set_property(SOURCE peak.cpp PROPERTY COMPILE_OPTIONS -O2 -march=native -ffp-contract=fast)

# SLEEF declares the functions of those instruction sets that the compiler may use.
set_property(SOURCE sleef.cpp PROPERTY COMPILE_OPTIONS -O2 -march=native)
