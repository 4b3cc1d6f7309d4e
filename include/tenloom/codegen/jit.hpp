#pragma once

#include <cstdint>
#include <string>

#include <tenloom/edsl/function.hpp>
#include <tenloom/runtime/kernel.hpp>
#include <tenloom/schedules/schedule.hpp>

namespace tenloom {

enum class Backend : std::uint8_t {
  llvm,  ///< In this process, in milliseconds.
  cpp,   ///< Generated C++, through the compiler that `CXX` names, or `c++`.
};

struct Options {
  Backend backend = Backend::llvm;
  /// "native", "avx512", "avx2", "neon" or "generic".
  std::string target = "native";
  /// How many threads the kernel's calls use; 0 is every CPU that the process may use. It never changes a result.
  int threads = 0;
};

/// The schedule that the compiler picks for a function. Its own function is a rewritten one with the same interface.
Schedule auto_schedule(const Function& function, const Options& options = {});

/// Each of these takes a Schedule, or a Function to be scheduled automatically.
Kernel jit(const Schedule& schedule, const Options& options = {});
Kernel jit(const Function& function, const Options& options = {});

/// One C++ file that needs nothing else.
std::string emit_cpp(const Schedule& schedule, const Options& options = {});
std::string emit_cpp(const Function& function, const Options& options = {});

std::string emit_llvm(const Schedule& schedule, const Options& options = {});
std::string emit_llvm(const Function& function, const Options& options = {});

/// The loops, for reading: as the schedule gives them, before they are unrolled and vectorised.
std::string emit_loops(const Schedule& schedule, const Options& options = {});
std::string emit_loops(const Function& function, const Options& options = {});

}  // namespace tenloom
