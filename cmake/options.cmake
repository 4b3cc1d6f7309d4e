# How Tenloom's own code is compiled. Targets take these settings by linking tenloom_options; users never see them.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

  find_program(TENLOOM_CCACHE ccache)
  if(TENLOOM_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${TENLOOM_CCACHE})
  endif()
else()
  # The libraries export by default, so they cannot follow a project that hides its symbols.
  set(CMAKE_CXX_VISIBILITY_PRESET default)
endif()

set(CMAKE_CXX_EXTENSIONS OFF)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

add_library(tenloom_options INTERFACE)
target_compile_features(tenloom_options INTERFACE cxx_std_20)
target_include_directories(tenloom_options INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
target_link_libraries(tenloom_options INTERFACE fmt::fmt Threads::Threads)
target_compile_options(tenloom_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${TENLOOM_WERROR}>:-Werror>
  $<$<NOT:$<BOOL:$<TARGET_PROPERTY:TENLOOM_MAY_SHADOW>>>:-Wshadow>
  # Results are the same to the bit everywhere only if the compiler fuses no multiply-add of its own accord.
  -ffp-contract=off
  # Calls within a shared library can then be inlined, as they would be in a static one.
  -fno-semantic-interposition -fvisibility-inlines-hidden)

if(TENLOOM_SANITIZE)
  include(cmake/sanitizers.cmake)
endif()
