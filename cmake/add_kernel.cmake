# tenloom_add_kernel(target file.ten [TARGETS name...] [FUNCTIONS name...])
#
# Compiles the functions of a .ten file into `target`, whose sources then include "file.h". The target links nothing of
# Tenloom. TARGETS are the instruction sets to pick from at run time, by default the best that the building machine
# has. FUNCTIONS are by default all of the file's.

# The function keeps these policies, whatever the calling project's are.
cmake_policy(VERSION 3.20...3.25)

function(tenloom_add_kernel target file)
  cmake_parse_arguments(PARSE_ARGV 2 kernel "" "" "TARGETS;FUNCTIONS")
  if(DEFINED kernel_UNPARSED_ARGUMENTS OR DEFINED kernel_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "usage: tenloom_add_kernel(target file.ten [TARGETS name...] [FUNCTIONS name...])")
  endif()
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    message(FATAL_ERROR "tenloom_add_kernel generates C++, so add CXX to the project's languages")
  endif()
  # CMake gives the rule for a generated file only to the targets of the directory that states the rule.
  get_target_property(target_folder ${target} SOURCE_DIR)
  if(NOT target_folder STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    message(FATAL_ERROR "call tenloom_add_kernel for ${target} in ${target_folder}, where that target is made")
  endif()

  cmake_path(ABSOLUTE_PATH file NORMALIZE)
  cmake_path(GET file STEM LAST_ONLY stem)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels")
  set(source "${folder}/${stem}.cpp")
  set(header "${folder}/${stem}.h")

  set(functions "")
  foreach(name IN LISTS kernel_FUNCTIONS)
    list(APPEND functions --fn ${name})
  endforeach()
  set(targets "")
  if(DEFINED kernel_TARGETS)
    list(JOIN kernel_TARGETS "," names)
    set(targets --target ${names})
  endif()

  add_custom_command(
    OUTPUT "${source}" "${header}"
    COMMAND ${CMAKE_COMMAND} -E make_directory "${folder}"
    COMMAND tenloom::cli emit "${file}" --to cpp -o "${source}" --depfile "${source}.d" ${functions} ${targets}
    COMMAND tenloom::cli emit "${file}" --to header -o "${header}" ${functions}
    DEPENDS "${file}" tenloom::cli
    DEPFILE "${source}.d"
    COMMENT "Generating ${stem}.cpp and ${stem}.h"
    VERBATIM)
  # A project that names no build type would otherwise get its kernels unoptimised.
  set_property(SOURCE "${source}" APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:>:-O2>)
  # The source would find its large constants through __FILE__, which -ffile-prefix-map rewrites.
  set_property(SOURCE "${source}" APPEND PROPERTY COMPILE_DEFINITIONS "TENLOOM_CONSTANTS_FILE=\"${source}.bin\"")
  # This also removes the file of large constants, which cannot be an OUTPUT since only some kernels have one.
  set_property(TARGET ${target} APPEND PROPERTY ADDITIONAL_CLEAN_FILES "${folder}")

  target_sources(${target} PRIVATE "${source}" "${header}")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  target_compile_features(${target} PRIVATE cxx_std_17)
  # target_link_libraries would force the project's own calls for this target to use keywords.
  find_package(Threads REQUIRED)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Threads::Threads)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<LINK_ONLY:Threads::Threads>)
endfunction()
