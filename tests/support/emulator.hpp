#pragma once

#include <map>
#include <string>
#include <vector>

#include <tenloom/tenloom.hpp>

#include "codegen/compile.hpp"
#include "tests/codegen/standalone_folder.hpp"

namespace tenloom::testing {

/// Builds for target neon with the cross compiler, and runs the result under qemu-user.
class Emulator {
 public:
  static bool is_installed();

  Emulator();

  /// A line for each type, with the first faults of the runtime's tile and of its packer in brackets.
  std::string check_routines() const;

  /// Compiles each function to the JIT's object files, and all of them to one standalone C++ file.
  void load(const Module& module);

  /// What goes wrong with a loaded function; empty if nothing does. The JIT's code must be within `tolerance` of the
  /// reference, and the C++ must give the same bits.
  std::string fault(const Function& function, const std::vector<Array>& inputs, double tolerance,
                    const std::vector<DimensionValue>& dimensions = {}) const;

 private:
  /// Runs a command that must print nothing.
  void run_quietly(const std::string& command) const;

  /// Calls a function by the words `callee`, and returns what it leaves in arrays like `expected`.
  std::vector<Array> call(const std::string& callee, const std::vector<Array>& inputs,
                          const std::vector<Array>& expected, const std::vector<Array>& constants,
                          const std::vector<std::int64_t>& dimensions) const;

  Workshop folder_;
  std::map<std::string, loops::Binary> binaries_;
};

}  // namespace tenloom::testing
