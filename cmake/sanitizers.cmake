# Builds everything with the sanitizer that TENLOOM_SANITIZE names, and sets `sanitizer_flags` for the tests, which
# build generated code with it too.

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "TENLOOM_SANITIZE needs clang; the presets `address` and `thread` choose it")
endif()

if(TENLOOM_SANITIZE STREQUAL "address")
  set(sanitizer_flags -fsanitize=address,undefined -fno-sanitize-recover=all)
  # Not for generated code, which a C compiler must be able to link.
  target_compile_definitions(tenloom_options INTERFACE _GLIBCXX_ASSERTIONS)
  # This check reads a signature from the bytes before a function, which for one of the JIT's may not be mapped.
  list(APPEND sanitizer_flags -fno-sanitize=function)
elseif(TENLOOM_SANITIZE STREQUAL "thread")
  set(sanitizer_flags -fsanitize=thread)
else()
  message(FATAL_ERROR "TENLOOM_SANITIZE is ${TENLOOM_SANITIZE}, and must be address or thread")
endif()
list(APPEND sanitizer_flags -gline-tables-only -fno-omit-frame-pointer)

# clang 19 reports a deprecation inside libstdc++ 12's own stable_sort.
target_compile_options(tenloom_options INTERFACE ${sanitizer_flags} -Wno-deprecated-declarations)
target_link_options(tenloom_options INTERFACE ${sanitizer_flags})

# libFuzzer steers by the coverage of the readers and of what they call. Counting elsewhere only slows the tests.
function(tenloom_steer_fuzzers)
  foreach(target ${ARGN})
    target_compile_options(${target} PRIVATE
      -fsanitize=fuzzer-no-link -fsanitize-coverage-ignorelist=${PROJECT_SOURCE_DIR}/tests/fuzz/unsteered.txt)
  endforeach()
endfunction()
