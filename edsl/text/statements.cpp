#include "edsl/text/statements.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "edsl/conditions.hpp"

namespace tenloom::text {

void Statements::run(std::span<const Syntax> statements) {
  for (const Syntax& statement : statements) {
    if (statement.kind == Syntax::Kind::requirement) {
      require(statement[0]);
      continue;
    }
    const std::vector<TenExpr> results = statement.children.size() == 3 ? stage(statement) : assignment(statement);
    for (std::size_t i = 0; i < results.size(); ++i) define(statement[0][i], results[i]);
  }
}

void Statements::define(const Syntax& name, const TenExpr& tensor) {
  if (!evaluator_.add_tensor(unquote(name), tensor)) {
    evaluator_.fail(name, fmt::format("{} is already defined", name.text),
                    "each tensor needs a name of its own, by which a schedule finds it");
  }
  evaluator_.named.push_back(tensor);
  defined_.push_back(unquote(name));
}

void Statements::require(const Syntax& arguments) {
  const std::size_t count = arguments.children.size();
  const auto refuse = [&] {
    evaluator_.fail(arguments,
                    "require takes a comparison of sizes, or several with || between them, and perhaps a message",
                    R"(as in require(n >= 4, "it needs four rows"))");
  };
  if (count == 0 || count > 2 || (count == 2 && arguments[1].kind != Syntax::Kind::string)) refuse();
  const Expr holds = evaluator_.scalar(arguments[0]);
  if (holds.dtype() != boolean) refuse();
  const auto [cases, is_exact] = cases_of(holds, true);
  if (!is_exact) refuse();
  const std::string message = count == 2 ? unquote(arguments[1]) : fmt::format("it requires {}", arguments[0].text);
  if (cases.size() == 1) {
    for (const Index& size : cases[0]) evaluator_.conditions.push_back({{size}, message});
    return;
  }
  SizeCondition condition{cases.empty() ? std::vector<Index>{-1} : std::vector<Index>(), message};
  for (const Conjunction& sizes : cases) {
    if (sizes.size() > 1) refuse();
    condition.any_of.push_back(sizes.empty() ? 0 : sizes[0]);
  }
  evaluator_.conditions.push_back(std::move(condition));
}

void Statements::forget() {
  for (const std::string& name : defined_) evaluator_.tensors.erase(name);
}

std::vector<TenExpr> Statements::stage(const Syntax& statement) {
  std::vector<std::string> names;
  for (const Syntax& target : statement[0].children) names.push_back(unquote(target));
  std::vector<DimExpr> shape;
  std::vector<const Syntax*> axes;
  std::vector<std::string> axis_names;
  for (const Syntax& binding : statement[1].children) {
    if (binding.children.size() == 3)
      evaluator_.fail(binding[1], "the axes of a stage start at 0",
                      "give just the extent, and add the offset where the axis is used");
    for (const Syntax* name : evaluator_.declare_dimensions(binding[1])) {
      if (std::ranges::count(axis_names, unquote(*name)) > 0) {
        evaluator_.fail(*name, fmt::format("an extent cannot depend on the axis {}", name->text),
                        "use the largest extent, and fill the rest with select");
      }
      evaluator_.new_dimensions.push_back(name);
    }
    shape.push_back(evaluator_.size(binding[1]));
    axes.push_back(&binding[0]);
    axis_names.push_back(unquote(binding[0]));
  }
  return evaluator_.blame(statement, [&] {
    return compute_tuple(names, shape, axis_names, [&](const std::vector<Expr>& point) {
      return evaluator_.scalars_with(axes, point, statement[2]);
    });
  });
}

/// Whether `parts` are the first tensors of one node, to which nothing else may refer.
bool Statements::can_take_names(std::span<const Value> parts) const {
  const auto* first = std::get_if<TenExpr>(parts.data());
  if (!first || evaluator_.has_name(*first)) return false;
  for (int position = 0; position < std::ssize(parts); ++position) {
    const auto* part = std::get_if<TenExpr>(&parts[position]);
    if (!part || !part->same_as(TenExpr(first->node(), position))) return false;
  }
  return true;
}

std::vector<TenExpr> Statements::assignment(const Syntax& statement) {
  const std::vector<Syntax>& targets = statement[0].children;
  const Value value = evaluator_.value(statement[1]);
  const std::span<const Value> parts = parts_of(value);
  if (parts.size() != targets.size()) {
    evaluator_.fail(statement, fmt::format("the left has {} {}, but the right gives {}", targets.size(),
                                           targets.size() == 1 ? "name" : "names", parts.size()));
  }
  std::vector<std::string> names;
  for (const Syntax& target : targets) names.push_back(unquote(target));
  if (can_take_names(parts)) {
    const std::vector<TenExpr> all =
        evaluator_.blame(statement, [&] { return components_of(renamed(std::get<TenExpr>(parts[0]), names)); });
    return {all.begin(), all.begin() + std::ssize(names)};
  }
  // A copy costs nothing once it is scheduled automatically.
  std::vector<TenExpr> copies;
  for (const Value& part : parts) {
    const std::string& name = names[copies.size()];
    copies.push_back(evaluator_.blame(targets[copies.size()], [&] {
      if (const auto* scalar = std::get_if<Expr>(&part)) return make_compute(name, {}, {*scalar});
      if (const auto* tensor = std::get_if<TenExpr>(&part)) return compute(name, tensor->shape(), {}, *tensor);
      throw Error(fmt::format("{} would be a tuple inside a tuple", name));
    }));
  }
  return copies;
}

}  // namespace tenloom::text
