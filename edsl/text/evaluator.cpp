#include "edsl/text/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "edsl/text/operators.hpp"
#include "edsl/traverse.hpp"

namespace tenloom::text {
namespace {

using Kind = Syntax::Kind;

std::optional<Expr> named_constant(const std::string& name) {
  if (name == "inf" || name == "nan") return name == "inf" ? HUGE_VAL : std::nan("");
  if (name == "true" || name == "false") return name == "true";
  return std::nullopt;
}

}  // namespace

class Evaluator::Scope {
 public:
  Scope(Evaluator& evaluator, bool wants_scalars)
      : evaluator_(evaluator), wanted_scalars_(std::exchange(evaluator.wants_scalars_, wants_scalars)) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() {
    evaluator_.wants_scalars_ = wanted_scalars_;
    for (std::vector<Value>* meanings : bound_) meanings->pop_back();
  }

  void bind(const Syntax& name, Value value) {
    if (name.kind != Kind::name) evaluator_.fail(name, "expected a name");
    bound_.push_back(&evaluator_.locals_[unquote(name)]);
    bound_.back()->push_back(std::move(value));
  }

 private:
  Evaluator& evaluator_;
  bool wanted_scalars_;
  std::vector<std::vector<Value>*> bound_;
};

void Evaluator::fail(const Syntax& syntax, const std::string& message, const std::string& help) const {
  place_of(source_, syntax).fail(message, help);
}

void Evaluator::refuse_tuple(const Syntax& syntax) const {
  fail(syntax, "expected a tensor, but found a tuple", "take it apart first: p, q = ...");
}

// ---- Values of a given kind ----

Value Evaluator::value(const Syntax& syntax) {
  switch (syntax.kind) {
    case Kind::number: return number(syntax);
    case Kind::name: return name(syntax);
    case Kind::chain: return chain(syntax);
    case Kind::prefixed: return prefixed(syntax);
    case Kind::applied: return syntax[1].kind == Kind::list ? read(syntax) : call(syntax);
    case Kind::list: {
      std::vector<Value> items;
      for (const Syntax& item : syntax.children) {
        if (std::holds_alternative<std::vector<Value>>(items.emplace_back(value(item))))
          fail(item, "a tuple cannot hold a tuple", "list its parts");
      }
      return items;
    }
    case Kind::binding: fail(syntax, "an axis can stand only first in a reduction, or after a stage's name");
    case Kind::option: fail(syntax, fmt::format("there is no option {} here", syntax[0].text));
    default:
      fail(syntax, fmt::format("expected a value, but found {}", syntax.kind == Kind::string ? "a string" : "a map"));
  }
}

Expr Evaluator::scalar(const Syntax& syntax) {
  const Scope scope(*this, true);
  Value result = value(syntax);
  if (!std::holds_alternative<Expr>(result))
    fail(syntax, "expected a scalar, but found a tuple", "name it with let, and take one part as t[0]");
  return std::get<Expr>(std::move(result));
}

std::vector<Expr> Evaluator::scalars(const Syntax& syntax) {
  const Scope scope(*this, true);
  const Value result = value(syntax);
  std::vector<Expr> parts;
  for (const Value& part : parts_of(result)) parts.push_back(std::get<Expr>(part));
  return parts;
}

TenExpr Evaluator::tensor(const Syntax& syntax) {
  const Scope scope(*this, false);
  const Value result = value(syntax);
  if (const auto* found = std::get_if<TenExpr>(&result)) return *found;
  if (!std::holds_alternative<Expr>(result)) refuse_tuple(syntax);
  return blame(syntax, [&] { return make_compute("scalar", {}, {std::get<Expr>(result)}); });
}

namespace {

/// The value of arithmetic on sizes. An expression has no normal form if it might wrap, but a size never wraps: a call
/// in which it would is refused.
std::optional<Index> exact_size(const Expr& size) {
  constexpr std::size_t most_steps = 4096;
  const std::vector<Expr> parts = post_order({&size, 1}, [](const Expr& part) { return !part->index; });
  std::unordered_map<const ExprNode*, Index> values;
  std::size_t steps = 0;
  for (const Expr& part : parts) {
    std::optional<Index> value = part->index;
    if (!value && part->as<node::Operation>()) {
      const Index& a = values.at(part->operands.front().node());
      const Index& b = values.at(part->operands.back().node());
      if (part->is(Op::neg)) value = -a;
      if (part->is(Op::add)) value = a + b;
      if (part->is(Op::sub)) value = a - b;
      if (part->is(Op::mul) && a.terms().size() * b.terms().size() <= most_steps) value = a * b;
      if (part->is(Op::div)) value = a / b;
      if (part->is(Op::mod)) value = a % b;
      if (part->is(Op::min)) value = min(a, b);
      if (part->is(Op::max)) value = max(a, b);
      if (value) for_each_atom(*value, [&](const Atom&) { ++steps; });
    }
    if (!value || value->varies() || part.dtype() != i64 || steps > most_steps) return std::nullopt;
    values.emplace(part.node(), *value);
  }
  return values.at(size.node());
}

}  // namespace

DimExpr Evaluator::size(const Syntax& syntax) {
  const Expr given = scalar(syntax);
  const Expr result = is_integer(given.dtype()) ? blame(syntax, [&] { return settle(given); }) : given;
  if (!result->free_axes.empty() && (!result->index || result->index->varies())) {
    fail(syntax, fmt::format("a size cannot depend on the axis {}", result->free_axes[0].name()),
         "use the largest size, and skip terms with select, as in sum(k: n, select(k <= i, x, 0))");
  }
  const std::optional<Index> exact = blame(syntax, [&] { return exact_size(result); });
  if (!exact) {
    fail(syntax, "expected a size",
         "a size is made of whole numbers and dimensions, with + - * / % min and max, and is below 2^61");
  }
  return DimExpr(*exact);
}

std::int64_t Evaluator::integer(const Syntax& syntax) {
  const std::optional<std::int64_t> constant = size(syntax).as_constant();
  if (!constant) fail(syntax, "expected a constant, but this depends on a dimension");
  return *constant;
}

DType Evaluator::type(const Syntax& syntax) const {
  if (const std::optional<DType> found = dtype_named(syntax.text)) return *found;
  fail(syntax, fmt::format("unknown type `{}`", syntax.text.substr(0, 40)),
       "the types are bool, i8 to i64, u8 to u64, f16, bf16, f32 and f64");
}

std::vector<Expr> Evaluator::scalars_with(std::span<const Syntax* const> names, std::span<const Expr> values,
                                          const Syntax& body) {
  Scope scope(*this, true);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto is_same = [&](const Syntax* other) { return other->text == names[i]->text; };
    if (std::ranges::any_of(names.first(i), is_same))
      fail(*names[i], fmt::format("{} is listed twice", names[i]->text));
    scope.bind(*names[i], values[i]);
  }
  return scalars(body);
}

std::vector<Expr> Evaluator::apply_map(const Syntax& map, std::span<const Expr> values) {
  if (map.kind != Kind::map || map.children.size() > 2)
    fail(map, "expected a map", "a map is written [a, b] -> [a + b]");
  if (map[0].children.size() != values.size()) {
    fail(map, fmt::format("this map needs {} names, but has {}", values.size(), map[0].children.size()));
  }
  std::vector<const Syntax*> names;
  for (const Syntax& parameter : map[0].children) names.push_back(&parameter);
  return scalars_with(names, values, map[1]);
}

// ---- Names ----

bool Evaluator::add_tensor(const std::string& name, const TenExpr& tensor) {
  nodes_with_names_.insert(tensor.node());
  return tensors.emplace(name, tensor).second;
}

const Value* Evaluator::find_local(const std::string& name) const {
  const auto found = locals_.find(name);
  return found == locals_.end() || found->second.empty() ? nullptr : &found->second.back();
}

void Evaluator::fail_unknown(const Syntax& name) const {
  std::vector<std::string> known = {"inf", "nan", "true", "false"};
  for (const auto& entry : tensors) known.push_back(entry.first);
  for (const auto& entry : dimensions) known.push_back(entry.first);
  for (const auto& [local, meanings] : locals_) {
    if (!meanings.empty()) known.push_back(local);
  }
  std::ranges::sort(known);
  fail(name, fmt::format("unknown name `{}`", unquote(name)),
       suggest(unquote(name), known, "a name must be a parameter, an axis, or defined by an earlier statement"));
}

const TenExpr& Evaluator::find_tensor(const Syntax& name) const {
  const std::string word = unquote(name);
  if (const auto found = tensors.find(word); found != tensors.end()) return found->second;
  if (find_local(word) || dimensions.contains(word)) fail(name, fmt::format("{} is a scalar, not a tensor", name.text));
  fail_unknown(name);
}

Value Evaluator::name(const Syntax& syntax) const {
  const std::string word = unquote(syntax);
  if (const Value* local = find_local(word)) return *local;
  const auto tensor = tensors.find(word);
  if (tensor != tensors.end() && !wants_scalars_) return tensor->second;
  if (const auto dimension = dimensions.find(word); dimension != dimensions.end()) return dimension->second;
  if (tensor != tensors.end()) {
    fail(syntax, fmt::format("expected a scalar, but {} is a tensor", describe(tensor->second)),
         fmt::format("read one element, as {}[{}]", syntax.text, tensor->second.rank() == 0 ? "" : "..."));
  }
  if (const std::optional<Expr> constant = named_constant(word)) return *constant;
  fail_unknown(syntax);
}

std::vector<const Syntax*> Evaluator::declare_dimensions(const Syntax& size) {
  if (size.kind == Kind::name) {
    const std::string word = unquote(size);
    if (dimensions.contains(word)) return {};
    dimensions.emplace(word, blame(size, [&] { return dim(word); }));
    return {&size};
  }
  std::vector<const Syntax*> found;
  // Only min and max take sizes; any other call, such as extent(a, 0), names tensors.
  const bool is_opaque = size.kind == Kind::applied && size[0].text != "min" && size[0].text != "max";
  for (const Syntax& part :
       is_opaque ? std::span<const Syntax>() : std::span(size.children).subspan(size.kind == Kind::applied ? 1 : 0)) {
    std::ranges::copy(declare_dimensions(part), std::back_inserter(found));
  }
  return found;
}

Value Evaluator::read(const Syntax& syntax) {
  const std::vector<Syntax>& indices = syntax[1].children;
  const Value* local = find_local(unquote(syntax[0]));
  if (const auto* tuple = local ? std::get_if<std::vector<Value>>(local) : nullptr) {
    const std::vector<Value> parts = *tuple;
    const std::int64_t position = indices.size() == 1 ? integer(indices[0]) : -1;
    if (position < 0 || position >= std::ssize(parts))
      fail(syntax, fmt::format("{} is a tuple of {}, and takes one constant index", syntax[0].text, parts.size()));
    return parts[position];
  }
  const TenExpr& source = find_tensor(syntax[0]);
  std::vector<Expr> values;
  for (const Syntax& index : indices) values.push_back(scalar(index));
  return blame(syntax, [&] { return source(values); });
}

// ---- Calls ----

Value Evaluator::call(const Syntax& syntax) {
  const std::string callee = unquote(syntax[0]);
  const std::vector<Syntax>& arguments = syntax[1].children;
  const auto refuse_tensor = [&] {
    fail(syntax, fmt::format("expected a scalar, but {} gives a tensor", callee),
         "give it a statement of its own, and read that");
  };
  // A plain word in backquotes is always the built-in, and so is whatever takes an axis.
  const bool is_reduction = !arguments.empty() && arguments[0].kind == Kind::binding;
  const bool is_built_in = is_reduction || (syntax[0].text[0] == '`' && quote_name(callee) == callee);
  if (!is_built_in && can_call(callee)) {
    if (wants_scalars_) refuse_tensor();
    return one_or_tuple(surroundings_.call_function(*this, syntax[0], {}, arguments));
  }
  if (callee == "let") return let(syntax);
  if (is_reduction) return reduction(syntax);
  if (wants_scalars_ && is_structural(callee)) refuse_tensor();

  Value result = call_operator(*this, syntax);
  if (wants_scalars_ && std::holds_alternative<TenExpr>(result)) refuse_tensor();
  return result;
}

Value Evaluator::let(const Syntax& syntax) {
  const std::vector<Syntax>& arguments = syntax[1].children;
  Scope scope(*this, true);
  for (const Syntax& argument : arguments) {
    if (&argument == &arguments.back() && argument.kind != Kind::option) return value(argument);
    if (argument.kind != Kind::option) break;
    scope.bind(argument[0], value(argument[1]));
  }
  fail(syntax, "let takes named values and then one result", "as in let(t = a[i] + 1, t * t)");
}

Value Evaluator::reduction(const Syntax& syntax) {
  std::span<const Syntax> rest = syntax[1].children;
  std::vector<Axis> axes;
  Scope scope(*this, true);
  for (; !rest.empty() && rest[0].kind == Kind::binding; rest = rest.subspan(1)) {
    const Syntax& binding = rest[0];
    const std::string axis = unquote(binding[0]);
    if (std::ranges::count(axes, axis, &Axis::name) > 0) fail(binding, fmt::format("{} is listed twice", axis));
    if (std::ssize(axes) == max_rank) fail(binding, fmt::format("a reduction has at most {} axes", max_rank));
    const DimExpr begin = binding.children.size() == 3 ? size(binding[1]) : 0;
    const DimExpr end = size(binding.children.back());
    axes.push_back(blame(binding, [&] { return reduce_axis(axis, begin, end); }));
    scope.bind(binding[0], Expr(axes.back()));
  }
  return call_reduction(*this, syntax, axes, rest);
}

}  // namespace tenloom::text
