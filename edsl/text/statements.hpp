#pragma once

#include <span>

#include "edsl/text/evaluator.hpp"

namespace tenloom::text {

/// Runs statements, each of which adds to the evaluator's tensors.
class Statements {
 public:
  explicit Statements(Evaluator& evaluator) : evaluator_(evaluator) {}

  void run(std::span<const Syntax> statements);
  void define(const Syntax& name, const TenExpr& tensor);
  /// Takes back the names that this has defined.
  void forget();

 private:
  std::vector<TenExpr> stage(const Syntax& statement);
  std::vector<TenExpr> assignment(const Syntax& statement);
  void require(const Syntax& arguments);
  bool can_take_names(std::span<const Value> parts) const;

  Evaluator& evaluator_;
  std::vector<std::string> defined_;
};

}  // namespace tenloom::text
