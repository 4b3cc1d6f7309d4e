#pragma once

#include <memory>
#include <string>

#include "runtime/target.hpp"

namespace llvm {
class Module;
}

namespace tenloom::loops {

/// The sole use of an LLVM code generator for one target. Generators are slow to set up and not thread-safe, so each
/// goes back to a pool when its Machine dies.
class Machine {
 public:
  explicit Machine(const Target& target);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  /// Gives an empty module the target's triple and data layout.
  void describe(llvm::Module& module) const;
  /// Marks the module's functions with the target's features, and runs the passes on IR.
  void optimize(llvm::Module& module);
  /// Does what `optimize` does, and returns the bytes of an object file.
  std::string compile(llvm::Module& module);

 private:
  struct Generator;
  class Pool;

  const Target& target_;
  std::unique_ptr<Generator> generator_;
};

}  // namespace tenloom::loops
