#pragma once

#include <string>
#include <vector>

#include <tenloom/tenloom.hpp>

namespace tenloom::testing {

/// Compiles a function and holds the kernels to the reference evaluator and to one another.
class Harness {
 public:
  enum class Backends : std::uint8_t { llvm, both };

  /// Scheduled automatically, or as given.
  explicit Harness(const Function& function, Backends backends = Backends::llvm, const std::string& target = "native",
                   bool is_strict = false);
  explicit Harness(const Schedule& schedule, Backends backends = Backends::llvm, const std::string& target = "native");

  /// What goes wrong on these inputs; empty if nothing does. Each kernel runs at 1, 2 and 5 threads, with its inputs in
  /// read-only pages next to unmapped ones and with NaN in its outputs and scratch. The first run must be within
  /// `tolerance` of the reference, and every other must give the same bits as the first.
  std::string fault(const std::vector<Array>& inputs, double tolerance = 0,
                    const std::vector<DimensionValue>& dimensions = {}) const;

  /// The same, on whole numbers, which must come out exactly, and then on numbers that round.
  std::string fault_at(const std::vector<DimensionValue>& dimensions = {}) const;

  const Kernel& kernel() const { return kernels_[0]; }

 private:
  Harness(Function function, const Schedule& schedule, Backends backends, const std::string& target);

  Function function_;
  std::vector<Kernel> kernels_;
};

inline constexpr auto both = Harness::Backends::both;

/// The shape of `tensor` when the named dimensions have these values.
std::vector<std::int64_t> shape_at(const TenExpr& tensor, const std::vector<DimensionValue>& dimensions);

/// The targets that this CPU runs.
std::vector<std::string> runnable_targets();

/// How many times `part` occurs in `text`.
int occurrences(const std::string& text, const std::string& part);

}  // namespace tenloom::testing
