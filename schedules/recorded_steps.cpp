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
  Namer(const Plan& plan, bool by_order) : plan_(plan), vocabulary_(plan.function.graph()), by_order_(by_order) {}

  text::Step step_of(const Record& record) {
    text::Step step{.primitive = {std::string(record.primitive)}};
    if (!record.stage) return step;
    const int id = *record.stage;
    step.stage.text = plan_.stages[id].name;
    // A loop belongs to the stage that is named before it, except that a prefetch's is its own.
    int owner = id;
    for (const Record::Argument& argument : record.arguments) {
      if (const auto* axis = std::get_if<Axis>(&argument)) {
        step.arguments.push_back({text::Name{loop_name(record.primitive == "prefetch" ? id : owner, *axis)}});
      } else if (const auto* number = std::get_if<std::int64_t>(&argument)) {
        step.arguments.push_back({*number});
      } else if (const auto* tensor = std::get_if<TenExpr>(&argument)) {
        step.arguments.push_back({text::Name{plan_.name_of(*tensor)}});
        if ((*tensor)->as<Compute>()) owner = plan_.id_of(*tensor).value_or(owner);
      } else {
        step.arguments.push_back(
            {text::IndexMap{plan_.stages[id].definition.axes, std::get<std::vector<Expr>>(argument)}});
      }
    }
    for (const Record::Argument& result : record.results) {
      const auto* tensor = std::get_if<TenExpr>(&result);
      step.results.push_back({tensor ? plan_.name_of(*tensor) : loop_name(id, std::get<Axis>(result))});
      if (tensor) inherit_names(*plan_.id_of(*tensor), record, owner);
    }
    return step;
  }

 private:
  text::AxisNames& names_in(int id) {
    const auto [entry, is_new] = names_.try_emplace(id, vocabulary_, std::span<const Axis>());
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

  /// The loops of a stage that a primitive makes are named after those that they come from, as the parser will have
  /// them.
  void inherit_names(int made, const Record& record, int source) {
    const std::vector<Axis>& axes = plan_.stages[made].definition.axes;
    text::AxisNames& from = names_in(source);
    if (record.primitive == "cache_read") {
      for (std::size_t i = 0; i < axes.size(); ++i) {
        names_in(made).set(axes[i],
                           source == record.stage ? axes[i].name() : from(plan_.stages[source].definition.axes[i]));
      }
      return;
    }
    text::AxisNames& names = names_.insert_or_assign(made, from).first->second;
    for (const Axis& axis : axes) {
      if (!contains(plan_.stages[source].definition.axes, axis))
        names.set(axis, from(std::get<Axis>(record.arguments[0])));
    }
  }

  const Plan& plan_;
  text::Vocabulary vocabulary_;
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
