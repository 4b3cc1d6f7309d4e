#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <tenloom/tenloom.hpp>

namespace tenloom::bench {

/// One way to compute a row. Each call of `run` writes the whole result to `output`, in row-major order.
struct Contestant {
  std::string name;
  Array output;
  std::function<void()> run;
  /// Set for a peer that is a compiler. Each call compiles the kernel afresh.
  std::function<void()> compile = {};
};

/// A program with one output, its arguments, and at least one peer that computes the same from them.
struct Problem {
  Program program;
  std::vector<Array> inputs;
  std::vector<Contestant> peers;
};

/// A line of the table. It is cheap: arrays and peers are made only by `prepare`.
struct Row {
  std::string family;
  std::string name;
  DType type;
  /// The operations in the definition, so an algorithm that needs fewer can exceed the machine's peak. Image
  /// filters, whose speed is not a matter of multiply-adds, have none.
  std::optional<double> flops;
  /// Whether the peers have no threads, so that Tenloom gets just one too.
  bool is_serial = false;
  std::function<Problem()> prepare;
};

}  // namespace tenloom::bench
