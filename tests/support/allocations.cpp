#include "tests/support/allocations.hpp"

#include <unistd.h>

#include <cstdlib>
#include <new>

#include "tests/support/processes.hpp"

namespace {

thread_local std::int64_t count = 0;

}  // namespace

std::int64_t tenloom::testing::allocations() { return count; }

#if TENLOOM_HAS_FEATURE(address_sanitizer) || TENLOOM_HAS_FEATURE(thread_sanitizer)

// A sanitizer needs its own operator new, and calls this for each allocation.
extern "C" void __sanitizer_malloc_hook(const volatile void*, std::size_t) { ++count; }

// A forked child has lost the other threads, and all that only they pointed to would count as leaked.
const pid_t first_process = getpid();
extern "C" int __lsan_is_turned_off() { return getpid() == first_process ? 0 : 1; }

#else

void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  ++count;
  return std::malloc(bytes == 0 ? 1 : bytes);
}

void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

#endif
