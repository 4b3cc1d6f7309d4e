// What a Schedule's records are good for: printing it, and comparing it.

#include <algorithm>
#include <map>

#include "edsl/text/print_expression.hpp"
#include "schedules/plan.hpp"
#include "schedules/steps.hpp"

namespace tenloom {
namespace {

/// Gives names to what records mention: those of the function's text, or ones that depend only on the order of use.
class Namer {
 public:
  Namer(const Plan& plan, bool by_order) : plan_(plan), by_order_(by_order) {}

  text::Step step_of(const Record& record) {
    text::Step step{{plan_.stages[record.stage].name}, {std::string(record.primitive)}};
    // A loop belongs to the stage that is named last before it.
    int owner = record.stage;
    for (const Record::Argument& argument : record.arguments) {
      if (const auto* axis = std::get_if<Axis>(&argument)) {
        step.arguments.push_back({text::Name{loop_name(owner, *axis)}});
      } else if (const auto* number = std::get_if<std::int64_t>(&argument)) {
        step.arguments.push_back({*number});
      } else if (const auto* tensor = std::get_if<TenExpr>(&argument)) {
        step.arguments.push_back({text::Name{tensor_name(*tensor)}});
        owner = plan_.id_of(*tensor).value_or(owner);
      } else {
        step.arguments.push_back(
            {text::IndexMap{plan_.stages[record.stage].definition.axes, std::get<std::vector<Expr>>(argument)}});
      }
    }
    for (const Record::Argument& result : record.results) {
      const auto* tensor = std::get_if<TenExpr>(&result);
      step.results.push_back({tensor ? tensor_name(*tensor) : loop_name(record.stage, std::get<Axis>(result))});
      if (tensor) inherit_axes(*plan_.id_of(*tensor), owner == record.stage ? std::nullopt : std::optional(owner));
    }
    return step;
  }

 private:
  std::string tensor_name(const TenExpr& tensor) const {
    const Graph& graph = plan_.function.graph();
    return graph.names.contains(tensor.node().get()) ? graph.name_of(tensor) : plan_.name_of(tensor);
  }

  text::AxisNames& names_in(int id) {
    const auto [entry, is_new] = names_.try_emplace(id, plan_.function.graph(), std::span<const Axis>());
    if (is_new) {
      for (const Axis& axis : text::named_axes(*plan_.stages[id].definition.tensor->as<Compute>())) loop_name(id, axis);
    }
    return entry->second;
  }

  std::string loop_name(int id, const Axis& axis) {
    text::AxisNames& names = names_in(id);
    return by_order_ ? std::to_string(numbers_.try_emplace({id, axis->var}, numbers_.size()).first->second)
                     : names(axis);
  }

  /// A copy's axes are named after those of its source, as the parser will have them.
  void inherit_axes(int copy, std::optional<int> source) {
    const std::vector<Axis>& axes = plan_.stages[copy].definition.axes;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      names_in(copy).set(axes[i],
                         source ? names_in(*source)(plan_.stages[*source].definition.axes[i]) : axes[i].name());
    }
  }

  const Plan& plan_;
  bool by_order_;
  std::map<int, text::AxisNames> names_;
  std::map<std::pair<int, Var>, std::size_t> numbers_;
};

std::vector<text::Step> named_steps(const Plan& plan, bool by_order) {
  Namer namer(plan, by_order);
  std::vector<text::Step> steps;
  for (const Record& record : plan.records) steps.push_back(namer.step_of(record));
  return steps;
}

bool same_map(const text::IndexMap& a, const text::IndexMap& b) {
  return std::ranges::equal(a.results, b.results, [&](const Expr& left, const Expr& right) {
    return *settle(left)->index == substitute(*settle(right)->index, [&](const Atom& atom) -> std::optional<Index> {
      const auto axis = std::ranges::find(b.axes, atom, [](const Axis& candidate) { return candidate->var; });
      return axis == b.axes.end() ? std::nullopt : std::optional<Index>(a.axes[axis - b.axes.begin()]->var);
    });
  });
}

bool same_argument(const text::Step::Argument& a, const text::Step::Argument& b) {
  if (a.value.index() != b.value.index()) return false;
  if (const auto* name = std::get_if<text::Name>(&a.value)) return *name == std::get<text::Name>(b.value);
  if (const auto* number = std::get_if<std::int64_t>(&a.value)) return *number == std::get<std::int64_t>(b.value);
  return same_map(std::get<text::IndexMap>(a.value), std::get<text::IndexMap>(b.value));
}

}  // namespace

std::vector<text::Step> steps_of(const Schedule& schedule) { return named_steps(schedule.plan(), false); }

bool operator==(const Schedule& a, const Schedule& b) {
  return a.function() == b.function() &&
         std::ranges::equal(named_steps(a.plan(), true), named_steps(b.plan(), true),
                            [](const text::Step& left, const text::Step& right) {
                              return left.stage == right.stage && left.primitive == right.primitive &&
                                     left.results == right.results &&
                                     std::ranges::equal(left.arguments, right.arguments, same_argument);
                            });
}

}  // namespace tenloom
