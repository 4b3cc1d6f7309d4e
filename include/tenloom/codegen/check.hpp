#pragma once

// Proofs about the loops that a program compiles to. docs/proofs.md says exactly what they cover.

#include <cstdint>
#include <string>
#include <vector>

#include <tenloom/codegen/jit.hpp>

namespace tenloom {

/// What `check` sets out to show, for all values of the named dimensions.
enum class Property : std::uint8_t {
  bounds,          ///< Every access is in bounds.
  independence,    ///< Iterations that may run at once do not conflict, so the number of threads cannot matter.
  inputs,          ///< Inputs and constants are never written, or read once they are overwritten.
  initialisation,  ///< Nothing is read before it is written, and every output element is written.
  movement,        ///< A stage that only moves data puts each element where its definition says.
};

/// From best to worst.
enum class Verdict : std::uint8_t {
  proved,
  checked_at_run_time,  ///< It is proved, but relies on checks that can refuse a call or make it fail.
  unknown,
  counterexample,
};

/// What was found of one property.
struct Answer {
  Property property{};
  Verdict verdict = Verdict::proved;
  /// In words: what is checked, what could not be settled, or the counterexample.
  std::vector<std::string> notes = {};
  std::vector<DimensionValue> sizes = {};  ///< Of a counterexample: the named dimensions,
  std::vector<std::int64_t> element = {};  ///< and the indices of the element that goes wrong.
};

/// What `check` returns.
struct CheckReport {
  std::vector<Answer> answers;  ///< One for each property, in order.

  const Answer& operator[](Property property) const { return answers.at(static_cast<std::size_t>(property)); }
  /// The worst of the answers.
  Verdict verdict() const;
};

/// How `check` works.
struct CheckOptions {
  /// Those of the build that is to be checked. The target need not be one that this CPU runs.
  Options compiler = {};
  /// Named dimensions to fix, where a proof for all sizes is out of reach.
  std::vector<DimensionValue> dimensions = {};
  /// How many of the solver's elementary operations each question may take. One that needs more gives `unknown`.
  std::int64_t operations = 4'000'000;
};

/// Compiles a program as far as its vector loops, and proves what it can of them. It is no part of `jit`.
CheckReport check(const Program& program, const CheckOptions& options = {});

/// A line for each answer, followed by its notes.
std::string to_string(const CheckReport& report);

}  // namespace tenloom
