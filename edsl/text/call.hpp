#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "edsl/text/evaluator.hpp"

namespace tenloom::text {

/// The arguments of a call, matched to the names of its parameters by position or by name.
class Call {
 public:
  /// `parameters` are separated by spaces. A last one that ends in `...` takes all the arguments that are left.
  Call(Evaluator& evaluator, const Syntax& callee, std::span<const Syntax> arguments, std::string_view parameters);

  Evaluator& evaluator() const { return evaluator_; }
  Evaluator* operator->() const { return &evaluator_; }
  /// That of the function that is called.
  std::string_view name() const { return callee_.text; }

  bool has(std::string_view parameter) const { return find(parameter) != nullptr; }
  /// The argument as written. Fails if it is missing.
  const Syntax& operator[](std::string_view parameter) const;
  void require(std::string_view parameter) const { (*this)[parameter]; }
  /// The items of an argument that is a list, or else the argument itself.
  std::span<const Syntax> items(std::string_view parameter) const { return items_of((*this)[parameter]); }
  /// The same, or none if the argument is missing.
  std::span<const Syntax> items_or_none(std::string_view parameter) const;

  Value value(std::string_view parameter) const { return evaluator_.value((*this)[parameter]); }
  TenExpr tensor(std::string_view parameter) const { return evaluator_.tensor((*this)[parameter]); }
  std::variant<Expr, TenExpr> scalar_or_tensor(std::string_view parameter) const;
  std::int64_t integer(std::string_view parameter, std::optional<std::int64_t> fallback = {}) const;
  /// Empty if the argument is missing.
  std::vector<DimExpr> sizes(std::string_view parameter) const;

  /// Whether the argument is given as `parameter=...`.
  bool is_named(std::string_view parameter) const;
  /// The arguments of a parameter that ends in `...`.
  std::span<const Syntax> rest() const { return rest_; }

  /// The tensors of a list or a tuple, or one tensor.
  std::vector<TenExpr> tensors(const Syntax& argument) const;
  std::string string(std::string_view parameter) const;

  // These give nothing, or the fallback, if the argument is missing.
  std::optional<TenExpr> optional_tensor(std::string_view parameter) const;
  std::optional<Expr> scalar(std::string_view parameter) const;
  std::optional<DType> type(std::string_view parameter) const;
  std::optional<int> axis(std::string_view parameter) const;
  std::optional<std::vector<int>> axes(std::string_view parameter) const;
  std::optional<std::vector<std::int64_t>> integers(std::string_view parameter) const;
  bool flag(std::string_view parameter, bool fallback = false) const;
  /// The enumerator at the position of the argument among `words`, or else the first. Quotes are optional.
  template <class Enum>
  Enum choice(std::string_view parameter, std::initializer_list<std::string_view> words) const {
    return static_cast<Enum>(position_among(parameter, words));
  }

 private:
  const Syntax* find(std::string_view parameter) const;
  std::string usage() const;
  int axis_of(const Syntax& argument) const;
  std::size_t position_among(std::string_view parameter, std::span<const std::string_view> words) const;

  Evaluator& evaluator_;
  const Syntax& callee_;
  std::vector<std::string> parameters_;
  std::vector<const Syntax*> arguments_;
  std::span<const Syntax> written_;
  std::span<const Syntax> rest_;
};

}  // namespace tenloom::text
