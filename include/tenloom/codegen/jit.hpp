#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <tenloom/edsl/function.hpp>
#include <tenloom/runtime/kernel.hpp>
#include <tenloom/schedules/module.hpp>

namespace tenloom {

/// What turns loops into machine code. Both give the same bits.
enum class Backend : std::uint8_t {
  llvm,  ///< In this process, in milliseconds.
  cpp,   ///< Generated C++, through the compiler that `CXX` names, or `c++`.
};

/// Of a build.
struct Options {
  Backend backend = Backend::llvm;
  /// "native", "avx512", "avx2", "neon" or "generic".
  std::string target = "native";
  /// How many threads the kernel's calls use; 0 is every CPU that the process may use. It never changes a result.
  int threads = 0;
  /// Whether the automatic schedule keeps to the arithmetic as written, but for the order of sums. Otherwise it may use
  /// Winograd's convolution, fold a batch norm into weights, and divide a softmax by a reciprocal.
  bool strict = false;
  /// Whether `jit` may reuse a kernel that this process or another has built, and keep this one for the same.
  bool cache = true;
};

/// `options`, with the target and the number of threads that their defaults come to on this machine.
Options resolved(Options options);

/// The schedule that the compiler picks for a function. Its own function is a rewritten one with the same interface.
Schedule auto_schedule(const Function& function, const Options& options = {});

/// Compiles a Schedule, or a Function under the automatic one.
Kernel jit(const Program& program, const Options& options = {});

/// The loops, for reading: as the schedule gives them, before they are unrolled and vectorised.
std::string emit_loops(const Program& program, const Options& options = {});

/// Where a compiled program first parts from the reference evaluator on these inputs: the stage, the index and both
/// values. Empty if they agree, to within the rounding that a different order of summation explains.
std::string compare_with_reference(const Program& program, ArraySpan inputs, const Options& options = {},
                                   const std::vector<DimensionValue>& dimensions = {});

}  // namespace tenloom
