#include "edsl/text/print_expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "edsl/text/syntax.hpp"
#include "edsl/traverse.hpp"

namespace tenloom::text {
namespace {

constexpr int primary = 12;
constexpr int deepest_unnamed = 16;

struct Piece {
  std::string text;
  int precedence = primary;
  int depth = 0;  ///< Of brackets.
};

Piece bracketed(Piece piece, int precedence) {
  if (piece.precedence >= precedence) return piece;
  return {"(" + piece.text + ")", primary, piece.depth + 1};
}

Piece listed(std::string_view open, std::vector<Piece> items, std::string_view close) {
  Piece result{std::string(open)};
  for (Piece& item : items) {
    result.text += (&item == items.data() ? "" : ", ") + item.text;
    result.depth = std::max(result.depth, item.depth + 1);
  }
  result.text += close;
  return result;
}

Piece tuple_of(std::vector<Piece> items) {
  return items.size() == 1 ? std::move(items[0]) : listed("[", std::move(items), "]");
}

std::optional<Scalar> constant_of(const Expr& expr) {
  if (const auto* constant = expr->as<node::Constant>()) return constant->value;
  return expr->index && expr->index->is_constant() ? std::optional(Scalar::of(i64, expr->index->constant()))
                                                   : std::nullopt;
}

/// The name under which a reduction is built in, if its text can be that function of its first value.
std::optional<std::string_view> builtin_name(const Expr& reduction) {
  const node::Reduce& reduce = *reduction->as<node::Reduce>();
  const Reducer::Kind kind = reduce.reducer->kind;
  if (kind < Reducer::Kind::argmin) return std::array{"sum", "prod", "min", "max"}[static_cast<int>(kind)];
  if (kind > Reducer::Kind::argmax) return std::nullopt;
  const Expr usual = argmax(settle(0), reduce.axes)->operands[0];
  const bool is_usual =
      usual->operands[1]->index && usual->operands[1]->index == reduction->operands[1]->index &&
      usual->as<node::Reduce>()->reducer->identities[1]->index == reduce.reducer->identities[1]->index;
  return is_usual ? std::optional(kind == Reducer::Kind::argmin ? "argmin" : "argmax") : std::nullopt;
}

/// Prints the expressions of one scope: a stage's bodies, or the values of a reduction.
class ScopePrinter {
 public:
  ScopePrinter(const Vocabulary& vocabulary, AxisNames& names, std::span<const std::string> operands = {})
      : vocabulary_(vocabulary), names_(names), operand_names_(operands) {}

  Piece print(std::span<const Expr> roots) && {
    const std::vector<Expr> order = post_order(roots, [](const Expr& expr) { return !is_leaf(expr); });
    for (const Expr& root : roots) ++uses_[root.node()];
    for (const Expr& expr : order) {
      for (const Expr& operand : is_leaf(expr) ? std::span<const Expr>() : expr->operands) ++uses_[operand.node()];
      const auto* component = expr->as<node::Component>();
      if (component && component->position + 1 < std::ssize(expr->operands[0]->operands))
        taken_apart_.insert(expr->operands[0].node());
    }
    for (const Expr& expr : order) {
      if (!constant_of(expr)) pieces_[expr.node()] = named_if_needed(expr, spell(expr));
    }
    std::vector<Piece> results;
    for (const Expr& root : roots) results.push_back(take(root, root.dtype() == f32 || root.dtype() == i64));
    if (lets_.empty()) return tuple_of(std::move(results));
    lets_.push_back(tuple_of(std::move(results)));
    return listed(vocabulary_.call("let"), std::move(lets_), ")");
  }

 private:
  static bool is_leaf(const Expr& expr) { return expr->index || expr->as<node::Reduce>(); }

  bool is_tuple(const Expr& reduction) const {
    return reduction->operands.size() > 1 && (taken_apart_.contains(reduction.node()) || !builtin_name(reduction));
  }

  Piece named_if_needed(const Expr& expr, Piece piece) {
    const auto is_short = [](const Expr& part) { return part->index || part->operands.empty(); };
    const bool repeats_well =
        is_short(expr) || (expr->as<node::Read>() && std::ranges::all_of(expr->operands, is_short));
    const bool is_shared = uses_[expr.node()] > 1 && !repeats_well;
    if (!is_shared && piece.depth < deepest_unnamed && !(expr->as<node::Reduce>() && is_tuple(expr))) return piece;
    // A name in square brackets could be taken for a tensor's.
    std::string name = names_.take("t");
    while (expr->as<node::Reduce>() && vocabulary_.is_tensor(name)) name = names_.take("t");
    piece.text.insert(0, name + " = ");
    lets_.push_back(std::move(piece));
    return {name};
  }

  /// The text of an operand. A constant goes without its type if that is `implied` by its place.
  Piece take(const Expr& expr, bool implied = false) {
    if (const std::optional<Scalar> value = constant_of(expr)) {
      const std::string text = vocabulary_.literal(*value);
      if (!implied && value->type != boolean) return {vocabulary_.call(name_of(value->type)) + text + ")", primary, 1};
      return {text, text[0] == '-' ? info(Op::neg).precedence : primary};
    }
    Piece& piece = pieces_.at(expr.node());
    return --uses_[expr.node()] == 0 ? std::move(piece) : piece;
  }

  Piece spell(const Expr& expr) {
    if (expr->index) {
      const Atom* atom = expr->index->as_atom();
      const bool is_one_term = expr->index->terms().size() == 1 && expr->index->constant() == 0;
      const bool is_primary = atom && (atom->depth() == 0 || atom->is_extreme());
      return {names_.spell(*expr->index), is_primary ? primary : info(is_one_term ? Op::mul : Op::add).precedence, 1};
    }
    if (const auto* value = expr->as<node::AxisValue>()) return {quote_name(names_(value->axis))};
    if (const auto* size = expr->as<node::SizeValue>()) return {"(" + names_.spell(size->size) + ")"};
    if (const auto* operand = expr->as<node::Operand>()) return {operand_names_[operand->position]};
    if (const auto* operation = expr->as<node::Operation>()) return spell_operation(expr, info(operation->op));
    if (const auto* read = expr->as<node::Read>()) {
      std::vector<Piece> indices;
      for (const Expr& index : expr->operands) indices.push_back(take(index, true));
      return listed(quote_name(vocabulary_.graph.name_of(read->tensor)) + "[", std::move(indices), "]");
    }
    if (const auto* component = expr->as<node::Component>()) {
      Piece whole = take(expr->operands[0]);
      if (is_tuple(expr->operands[0])) whole.text += fmt::format("[{}]", component->position);
      return whole;
    }
    return spell_reduction(expr);
  }

  Piece spell_operation(const Expr& expr, const OpInfo& op) {
    const std::span<const Expr> alike = std::span(expr->operands).subspan(op.op == Op::select ? 1 : 0);
    const bool has_typed =
        !std::ranges::all_of(alike, [](const Expr& operand) { return constant_of(operand).has_value(); });
    std::vector<Piece> operands;
    for (const Expr& operand : expr->operands)
      operands.push_back(take(operand, has_typed || (alike.size() > 1 && &operand == &alike.back())));
    if (op.op == Op::cast) return listed(vocabulary_.call(name_of(expr.dtype())), std::move(operands), ")");
    if (op.op_class == OpClass::conversion)
      return listed(fmt::format("{}{}, ", vocabulary_.call(op.name), name_of(expr.dtype())), std::move(operands), ")");
    if (op.symbol.empty()) return listed(vocabulary_.call(op.name), std::move(operands), ")");

    // The left operand grows in place, so that a long chain takes linear time.
    Piece result = bracketed(std::move(operands[0]), op.precedence + (op.op_class == OpClass::comparison ? 1 : 0));
    result.precedence = op.precedence;
    if (op.arity == 1) return {std::string(op.symbol) + result.text, op.precedence, result.depth + 1};
    const Piece right = bracketed(std::move(operands[1]), op.precedence + 1);
    result.text += fmt::format(" {} {}", op.symbol, right.text);
    result.depth = std::max(result.depth, right.depth);
    return result;
  }

  Piece spell_reduction(const Expr& expr) {
    const auto& [axes, reducer] = *expr->as<node::Reduce>();
    std::vector<Piece> arguments;
    for (const Axis& axis : axes) {
      const auto& [begin, end] = axis->range;
      arguments.push_back({fmt::format("{}: {}{}", quote_name(names_(axis)),
                                       begin == 0 ? "" : names_.spell(begin) + "..", names_.spell(end))});
    }
    const auto inner = [&](std::span<const Expr> roots, std::span<const std::string> operands = {}) {
      return ScopePrinter(vocabulary_, names_, operands).print(roots);
    };
    if (const std::optional<std::string_view> name = is_tuple(expr) ? std::nullopt : builtin_name(expr)) {
      arguments.push_back(inner(std::span(expr->operands).first(1)));
      const DType type = expr.dtype();
      if (reducer->kind <= Reducer::Kind::prod && type != default_total_type(type))
        arguments.push_back({fmt::format("dtype={}", name_of(type))});
      return listed(fmt::format("{}(", *name), std::move(arguments), ")");
    }
    std::vector<std::string> operands;
    for (const char* side : {"a", "b"}) {
      for (std::size_t i = 0; i < expr->operands.size(); ++i) operands.push_back(names_.take(side));
    }
    arguments.push_back(inner(expr->operands));
    arguments.push_back(inner(reducer->identities));
    Piece combine = inner(reducer->combine, operands);
    combine.text = fmt::format("[{}] -> {}", fmt::join(operands, ", "), combine.text);
    arguments.push_back(std::move(combine));
    return listed("reduce(", std::move(arguments), ")");
  }

  const Vocabulary& vocabulary_;
  AxisNames& names_;
  std::span<const std::string> operand_names_;
  std::unordered_map<const ExprNode*, int> uses_;
  std::unordered_set<const ExprNode*> taken_apart_;  ///< The reductions of which more than the last result is used.
  std::unordered_map<const ExprNode*, Piece> pieces_;
  std::vector<Piece> lets_;
};

}  // namespace

Vocabulary::Vocabulary(const Graph& of, const std::unordered_set<std::string>& functions)
    : graph(of), functions_(functions) {
  for (const Var& dimension : graph.dimensions) dimensions_.insert(dimension.name());
  for (const auto& [node, names] : graph.names) tensors_.insert(names.begin(), names.end());
}

std::string Vocabulary::call(std::string_view built_in) const {
  return functions_.contains(std::string(built_in)) ? fmt::format("`{}`(", built_in) : fmt::format("{}(", built_in);
}

std::string Vocabulary::literal(const Scalar& value) const {
  std::string text = to_string(value);
  const bool is_negative = text[0] == '-';
  const std::string word = text.substr(is_negative ? 1 : 0);
  if (word[0] <= '9' || (!is_dimension(word) && !is_tensor(word))) return text;
  if (value.type == boolean) return fmt::format("{}{})", call("bool"), value.bits);
  return word == "nan" ? "(1e999 - 1e999)" : is_negative ? "-1e999" : "1e999";
}

AxisNames::AxisNames(const Vocabulary& vocabulary, std::span<const Axis> axes) : vocabulary_(&vocabulary) {
  for (const Axis& axis : axes) (*this)(axis);
}

std::string AxisNames::take(const std::string& wanted) {
  std::string name = taken_.take(wanted);
  while (vocabulary_->is_dimension(name) || name == "inf" || name == "nan" || name == "true" || name == "false")
    name = taken_.take(wanted);
  return name;
}

const std::string& AxisNames::operator()(const Axis& axis) {
  std::string& name = names_[axis->var];
  if (name.empty()) name = take(axis.name().empty() ? "i" : axis.name());
  return name;
}

void AxisNames::set(const Axis& axis, const std::string& name) {
  taken_.take(name);
  names_[axis->var] = name;
}

std::string AxisNames::spell(const Index& index) const {
  return to_string(index, [&](const Var& var) { return quote_name(var.is_dimension() ? var.name() : names_.at(var)); });
}

std::vector<Axis> named_axes(const Compute& compute) {
  std::vector<Axis> axes = compute.axes;
  for (const Expr& reduction : outer_reductions(compute.bodies))
    std::ranges::copy(reduction->as<node::Reduce>()->axes, std::back_inserter(axes));
  return axes;
}

std::string print_expressions(std::span<const Expr> roots, const Vocabulary& vocabulary, AxisNames& names) {
  return ScopePrinter(vocabulary, names).print(roots).text;
}

}  // namespace tenloom::text
