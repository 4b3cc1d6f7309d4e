#pragma once

// The C symbols that emitted LLVM IR links against. Besides these there is a `tenloom_ROUTINE_TYPE_TARGET`, such as
// `tenloom_tile_f32_avx2`, for each routine.

#include <atomic>
#include <cstdint>

#include "runtime/embedded/abi.hpp"
#include "runtime/embedded/context.hpp"

namespace tenloom {

struct DecodedFunction;

/// A function's record in emitted IR. Every field is eight bytes wide.
struct LinkedFunction {
  const char* signature;  ///< As `encode_signature` gives it.
  const char* target;
  embedded::Entry entry;
  void* const* constants;
  std::int64_t constant_count;
  std::int64_t threads;                         ///< For calls that do not say; 0 is every CPU.
  std::atomic<const DecodedFunction*> decoded;  ///< Null until the first call.
};

}  // namespace tenloom

extern "C" {

/// Does all that a generated C++ entry point does. After `context` come that entry point's arguments.
int tenloom_call(tenloom::LinkedFunction* function, const tenloom_context* context, ...);

void tenloom_record_fault(tenloom::embedded::Call* call, std::int64_t site, std::int64_t index);
}
