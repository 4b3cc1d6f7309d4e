#pragma once

// How generated C++ uses its Call.

#include <cstdint>
#include <initializer_list>

#include "runtime/embedded/abi.hpp"

namespace tenloom::embedded {

/// `scratch_at` starts the life of an array `offset` bytes into the call's arena.
template <class T>
inline T* scratch_at(Call* call, std::int64_t offset) {
  // Those bytes may have held another type, so the compiler would feel free to move the last uses of that past here.
  __asm__ volatile("" : : : "memory");
  return reinterpret_cast<T*>(call->scratch + offset);
}

/// `run_in_parallel` runs iterations 0 to `count` of `task` on the call's workers.
inline void run_in_parallel(Call* call, Call::Task task, std::initializer_list<const void*> buffers,
                            std::initializer_list<std::int64_t> variables, std::int64_t count) {
  call->launch(call, task, const_cast<void* const*>(buffers.begin()), variables.begin(), count);
}

}  // namespace tenloom::embedded
