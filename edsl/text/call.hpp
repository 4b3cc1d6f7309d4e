#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "edsl/text/evaluator.hpp"

namespace tenloom::text {

/// The arguments of a call, matched to the names of its parameters by position or by name.
class Call {
 public:
  /// `parameters` are separated by spaces.
  Call(Evaluator& evaluator, const Syntax& callee, std::span<const Syntax> arguments, std::string_view parameters);

  Evaluator* operator->() const { return &evaluator_; }

  bool has(std::string_view parameter) const { return find(parameter) != nullptr; }
  /// The argument as written. Fails if it is missing.
  const Syntax& operator[](std::string_view parameter) const;
  /// The items of an argument that is a list, or else the argument itself.
  std::span<const Syntax> items(std::string_view parameter) const;

  Value value(std::string_view parameter) const { return evaluator_.value((*this)[parameter]); }
  TenExpr tensor(std::string_view parameter) const { return evaluator_.tensor((*this)[parameter]); }
  std::int64_t integer(std::string_view parameter, std::optional<std::int64_t> fallback = {}) const;
  /// Empty if the argument is missing.
  std::vector<DimExpr> sizes(std::string_view parameter) const;

 private:
  const Syntax* find(std::string_view parameter) const;
  std::string usage() const;

  Evaluator& evaluator_;
  const Syntax& callee_;
  std::vector<std::string> parameters_;
  std::vector<const Syntax*> arguments_;
};

}  // namespace tenloom::text
