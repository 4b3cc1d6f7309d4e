#pragma once

// How a host calls generated code, and what generated code calls back. Like every header in this folder, this is
// compiled into the library and also copied into generated C++, so it is C++17 and needs only the standard library.
//
// Stored libraries rely on these types: to change one is to start a new `library_format` in exports.hpp.

#include <atomic>
#include <cstdint>

namespace tenloom::embedded {

/// `Call` is the state of one call. Generated code reads `scratch` and passes the rest along.
struct Call {
  /// Runs iterations `begin` to `end` of a parallel loop. No two run at once with the same `worker`.
  using Task = void (*)(Call* call, void* const* buffers, const std::int64_t* variables, std::int64_t begin,
                        std::int64_t end, std::int64_t worker);
  /// Runs iterations 0 to `count` of `task` on workers numbered below `workers`, and returns when all are done.
  using Launch = void (*)(Call* call, Task task, void* const* buffers, const std::int64_t* variables,
                          std::int64_t count);

  char* scratch = nullptr;  ///< Aligned to 64 bytes.
  Launch launch = nullptr;
  std::int64_t workers = 1;
  std::atomic<std::int64_t> fault_site{-1};  ///< The checked read that failed first, or -1.
  std::int64_t fault_index = 0;
};

/// `Entry` is a compiled function. `buffers` are its inputs, outputs and constants.
using Entry = void (*)(Call* call, void* const* buffers, const std::int64_t* dimensions);

/// `record_fault` notes that a checked read was out of bounds.
inline void record_fault(Call* call, std::int64_t site, std::int64_t index) {
  std::int64_t none = -1;
  if (call->fault_site.compare_exchange_strong(none, site)) call->fault_index = index;
}

}  // namespace tenloom::embedded
