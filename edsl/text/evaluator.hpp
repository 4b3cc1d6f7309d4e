#pragma once

#include <functional>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

#include "edsl/nodes.hpp"
#include "edsl/text/syntax.hpp"

namespace tenloom::text {

/// What an expression gives: a scalar, a tensor, or a tuple of such.
struct Value : std::variant<Expr, TenExpr, std::vector<Value>> {
  using variant::variant;
};

/// The parts of a tuple, or else the value alone.
inline std::span<const Value> parts_of(const Value& value) {
  const auto* tuple = std::get_if<std::vector<Value>>(&value);
  return tuple ? std::span(*tuple) : std::span(&value, 1);
}

/// A tuple of scalars or of tensors, except that one alone stands for itself.
template <class Part>
Value one_or_tuple(const std::vector<Part>& parts) {
  return parts.size() == 1 ? Value(parts[0]) : std::vector<Value>(parts.begin(), parts.end());
}

class Evaluator;

/// What the expressions of a text need from the rest of it.
class Surroundings {
 public:
  virtual ~Surroundings() = default;
  /// The names of the functions defined so far.
  virtual std::vector<std::string> functions() const = 0;
  /// Whether one of the first `before` of those has this name.
  virtual bool has_function(const std::string& name, std::size_t before) const = 0;
  /// The outputs of the one named `callee`, for the tensors `given` and then the arguments `written`.
  virtual std::vector<TenExpr> call_function(Evaluator& caller, const Syntax& callee, std::span<const TenExpr> given,
                                             std::span<const Syntax> written) = 0;
  /// The array in a `.npy` file, or the one of that `name` in a `.safetensors` file. The path is relative to the text.
  virtual Array load_array(const std::string& path, const std::optional<std::string>& name) = 0;
};

/// Turns expressions into nodes, in the scope of one definition. Tensors have names of their own; axes, then
/// dimensions, share the other names.
class Evaluator {
 public:
  /// For the definition at `position` in the text, which can call only those before it.
  Evaluator(std::shared_ptr<const Source> source, Surroundings& surroundings, std::size_t position)
      : source_(std::move(source)), surroundings_(surroundings), position_(position) {}

  std::unordered_map<std::string, TenExpr> tensors;
  std::unordered_map<std::string, Expr> dimensions;
  std::vector<SizeCondition> conditions;  ///< From `require`, and from the dimensions of the functions called.

  std::vector<TenExpr> named;                 ///< What the statements have defined.
  std::vector<const Syntax*> new_dimensions;  ///< Where the extent of a stage first mentions one.

  /// Gives a tensor a name, unless that is taken.
  bool add_tensor(const std::string& name, const TenExpr& tensor);
  /// Whether any tensor of its node has been given a name.
  bool has_name(const TenExpr& tensor) const { return nodes_with_names_.contains(tensor.node()); }
  bool can_call(const std::string& function) const { return surroundings_.has_function(function, position_); }

  /// Anything; except that where axes are in scope, it is no tensor.
  Value value(const Syntax& syntax);
  Expr scalar(const Syntax& syntax);
  /// One scalar, or each of a tuple.
  std::vector<Expr> scalars(const Syntax& syntax);
  TenExpr tensor(const Syntax& syntax);
  DimExpr size(const Syntax& syntax);
  std::int64_t integer(const Syntax& syntax);
  DType type(const Syntax& syntax) const;
  /// The tensor of that name.
  const TenExpr& find_tensor(const Syntax& name) const;

  /// The scalars that `body` gives when these names stand for these values.
  std::vector<Expr> scalars_with(std::span<const Syntax* const> names, std::span<const Expr> values,
                                 const Syntax& body);
  /// The same for a map such as `[a, b] -> [a + b]`.
  std::vector<Expr> apply_map(const Syntax& map, std::span<const Expr> values);

  /// Makes a dimension of each name in `size` that means nothing yet, and returns where they were found.
  std::vector<const Syntax*> declare_dimensions(const Syntax& size);

  Surroundings& surroundings() { return surroundings_; }
  [[noreturn]] void fail(const Syntax& syntax, const std::string& message, const std::string& help = {}) const;
  /// Fails for a tuple that stands where a tensor should.
  [[noreturn]] void refuse_tuple(const Syntax& syntax) const;
  template <class Action>
  decltype(auto) blame(const Syntax& syntax, const Action& action) const {
    return place_of(source_, syntax).blame(action);
  }

 private:
  /// Keeps the names that are bound during its life, and says meanwhile whether scalars are wanted.
  class Scope;

  Value name(const Syntax& syntax) const;
  Value read(const Syntax& syntax);
  Value call(const Syntax& syntax);
  Value let(const Syntax& syntax);
  Value reduction(const Syntax& syntax);
  const Value* find_local(const std::string& name) const;
  [[noreturn]] void fail_unknown(const Syntax& name) const;

  // These are in arithmetic.cpp.
  Value number(const Syntax& syntax) const;
  Value chain(const Syntax& syntax);
  Value prefixed(const Syntax& syntax);
  Value operate(const Syntax& where, Op op, std::span<const Value> operands) const;

  std::shared_ptr<const Source> source_;
  Surroundings& surroundings_;
  std::size_t position_;
  std::unordered_map<std::string, std::vector<Value>> locals_;  ///< Axes and lets, the innermost of each name last.
  std::unordered_set<std::shared_ptr<const TensorNode>> nodes_with_names_;
  bool wants_scalars_ = false;
};

}  // namespace tenloom::text
