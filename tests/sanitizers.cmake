# Sets `test_environment`, in which whatever a test compiles gets the build's sanitizer too.

# Tests call compilers by their usual names. A process can hold only one sanitizer's runtime, so each name leads to
# clang. An instrumented kernel takes five times as long to compile at -O1 as at -O0, which few tests win back.
# With DWARF 5, clang warns of its own assembly.
set(compilers ${CMAKE_CURRENT_BINARY_DIR}/compilers)
list(JOIN sanitizer_flags " " flags)
function(tenloom_wrap_compiler compiler)
  foreach(name ${ARGN})
    file(GENERATE OUTPUT ${compilers}/${name}
      CONTENT "#!/bin/sh\nexec '${compiler}' \"$@\" \${OPTIMISATION:--O0} ${flags} -gdwarf-4 -Qunused-arguments\n"
      FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  endforeach()
endfunction()
tenloom_wrap_compiler(${CMAKE_C_COMPILER} cc)
tenloom_wrap_compiler(${CMAKE_CXX_COMPILER} c++ g++ clang++)

# The command ends with status 1 when it refuses something, so a finding must end it in another way.
set(test_environment
  PATH=path_list_prepend:${compilers}
  CXX=unset:
  # Keeping the whole stack of each allocation can take half of a test's time. The caller's own options come last.
  ASAN_OPTIONS=string_prepend:exitcode=66:detect_leaks=1:allocator_may_return_null=1:malloc_context_size=2:
  UBSAN_OPTIONS=string_prepend:exitcode=66:print_stacktrace=1:
  TSAN_OPTIONS=string_prepend:exitcode=66:halt_on_error=1:allocator_may_return_null=1:atexit_sleep_ms=0:)
