// Each primitive of the text language is a row that hands its arguments to the method of the same name.

#include <fmt/format.h>

#include <algorithm>

#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"
#include "runtime/format.hpp"
#include "schedules/plan.hpp"
#include "schedules/steps.hpp"

namespace tenloom {
namespace {

/// Finds a schedule's tensors by name.
class Tensors {
 public:
  explicit Tensors(const Graph& graph) {
    for (const TenExpr& tensor : graph.tensors) {
      for (int component = 0; component < std::ssize(tensor->names); ++component) {
        const TenExpr part(tensor.node(), component);
        add(graph.name_of(part), part);
      }
    }
  }

  void add(const std::string& name, const TenExpr& tensor) { tensors_.emplace(name, tensor); }

  const TenExpr& operator[](const text::Name& name) const {
    if (const auto found = tensors_.find(name.text); found != tensors_.end()) return found->second;
    std::vector<std::string> names;
    for (const auto& entry : tensors_) names.push_back(entry.first);
    std::ranges::sort(names);
    const std::string fallback = fmt::format(
        "the outputs depend on: {}{}", fmt::join(std::span(names).first(std::min<std::size_t>(names.size(), 20)), ", "),
        names.size() > 20 ? " and more" : "");
    name.place.fail(fmt::format("unknown tensor `{}`", name.text), text::suggest(name.text, names, fallback));
  }

 private:
  std::unordered_map<std::string, TenExpr> tensors_;
};

/// One step, with its arguments read as its primitive needs them.
struct StepCall {
  Schedule& schedule;
  Tensors& tensors;
  const text::Step& step;
  Stage stage;

  template <class T>
  const T& argument(std::size_t position, const char* wanted) const {
    const auto& [value, place] = step.arguments[position];
    if (!std::holds_alternative<T>(value)) place.fail(fmt::format("expected {}", wanted));
    return std::get<T>(value);
  }

  std::int64_t integer(std::size_t position) const { return argument<std::int64_t>(position, "a whole number"); }
  TenExpr tensor(std::size_t position) const { return tensors[argument<text::Name>(position, "the name of a tensor")]; }
  Axis loop(std::size_t position) const { return loop_of(stage.tensor(), position); }

  Axis loop_of(const TenExpr& owner, std::size_t position) const {
    const auto& name = argument<text::Name>(position, "the name of a loop");
    return name.place.blame([&] { return schedule[owner].loop(name.text); });
  }

  std::vector<Axis> loops() const {
    std::vector<Axis> axes;
    while (axes.size() < step.arguments.size()) axes.push_back(loop(axes.size()));
    return axes;
  }

  /// What a map gives at the stage's own axes.
  std::vector<Expr> mapped(std::size_t position) const {
    const auto& [axes, results] = argument<text::IndexMap>(position, "a map, such as [k, j] -> [j / 16, k, j % 16]");
    const std::vector<Axis>& own = stage.tensor()->as<Compute>()->axes;
    if (axes.size() != own.size()) {
      step.arguments[position].place.fail(
          fmt::format("the map has {} axes, but the stage is {}", axes.size(), describe(stage.tensor())));
    }
    return substitute(results, pair_up(axes, std::vector<Expr>(own.begin(), own.end())));
  }

  void keep(const TenExpr& made) const {
    for (int component = 0; component < std::ssize(made->names); ++component)
      tensors.add(made->names[component], TenExpr(made.node(), component));
  }

  /// The name for a result; empty if the text leaves it to the primitive.
  std::string result(std::size_t position) const { return step.results.empty() ? "" : step.results[position].text; }
};

struct Primitive {
  static constexpr int any = -1;

  std::string_view name;
  int arguments;
  int results;
  std::string_view example;
  void (*run)(StepCall&);
  bool may_have_none = false;
};

constexpr Primitive primitives[] = {
    {"accumulate", 1, 0, "(i)", [](StepCall& use) { use.stage.accumulate(use.loop(0)); }},
    {"cache_read", 1, 1, "(b) -> packed",
     [](StepCall& use) { use.keep(use.stage.cache_read(use.tensor(0), use.result(0))); }},
    {"cache_write", 0, 1, "() -> local", [](StepCall& use) { use.keep(use.stage.cache_write(use.result(0))); }},
    {"compute_at", 2, 0, "(c, io)",
     [](StepCall& use) { use.stage.compute_at(use.tensor(0), use.loop_of(use.tensor(0), 1)); }},
    {"compute_inline", 0, 0, "()", [](StepCall& use) { use.stage.compute_inline(); }},
    {"compute_root", 0, 0, "()", [](StepCall& use) { use.stage.compute_root(); }},
    {"compute_with", 2, 0, "(d, i)",
     [](StepCall& use) { use.stage.compute_with(use.tensor(0), use.loop_of(use.tensor(0), 1)); }},
    {"fuse", 2, 1, "(i, j) -> f", [](StepCall& use) { use.stage.fuse(use.loop(0), use.loop(1), use.result(0)); }},
    {"parallel", 1, 0, "(i)", [](StepCall& use) { use.stage.parallel(use.loop(0)); }},
    {"partition", 1, 0, "(i)", [](StepCall& use) { use.stage.partition(use.loop(0)); }},
    {"prefetch", 3, 0, "(a, i, 2)",
     [](StepCall& use) { use.stage.prefetch(use.tensor(0), use.loop(1), use.integer(2)); }},
    {"reorder", Primitive::any, 0, "(j, i)", [](StepCall& use) { use.stage.reorder(use.loops()); }},
    {"rfactor", 1, 1, "(ki) -> part", [](StepCall& use) { use.keep(use.stage.rfactor(use.loop(0), use.result(0))); }},
    {"split", 2, 2, "(i, 8) -> io, ii",
     [](StepCall& use) { use.stage.split(use.loop(0), use.integer(1), use.result(0), use.result(1)); }},
    {"store_at", 2, 0, "(c, io)",
     [](StepCall& use) { use.stage.store_at(use.tensor(0), use.loop_of(use.tensor(0), 1)); }},
    {"store_root", 0, 0, "()", [](StepCall& use) { use.stage.store_root(); }},
    {"stream", 1, 0, "(1000000)",
     [](StepCall& use) { use.stage.stream(use.step.arguments.empty() ? 0 : use.integer(0)); }, true},
    {"tensorize", 1, 0, "(i)", [](StepCall& use) { use.stage.tensorize(use.loop(0)); }},
    {"tile", 4, 4, "(i, j, 8, 32) -> io, jo, ii, ji",
     [](StepCall& use) {
       use.stage.tile(use.loop(0), use.loop(1), use.integer(2), use.integer(3),
                      {use.result(0), use.result(1), use.result(2), use.result(3)});
     }},
    {"transform_layout", 1, 0, "([k, j] -> [j / 16, k, j % 16])",
     [](StepCall& use) { use.stage.transform_layout(use.mapped(0)); }},
    {"unroll", 1, 0, "(i)", [](StepCall& use) { use.stage.unroll(use.loop(0)); }},
    {"vectorize", 1, 0, "(i)", [](StepCall& use) { use.stage.vectorize(use.loop(0)); }},
};

const Primitive& primitive_of(const text::Step& step) {
  const auto& [name, place] = step.primitive;
  const auto* found = std::ranges::find(primitives, name, &Primitive::name);
  if (found == std::end(primitives)) {
    std::vector<std::string> names;
    for (const Primitive& primitive : primitives) names.emplace_back(primitive.name);
    place.fail(fmt::format("unknown primitive `{}`", name),
               text::suggest(name, names, fmt::format("the primitives are {}", fmt::join(names, ", "))));
  }
  const std::string help = fmt::format("as in {}.{}{}", step.stage.text, name, found->example);
  if (found->arguments != Primitive::any && std::ssize(step.arguments) != found->arguments &&
      !(found->may_have_none && step.arguments.empty())) {
    place.fail(fmt::format("{} takes {}, not {}", name, count_of(found->arguments, "argument"), step.arguments.size()),
               help);
  }
  if (!step.results.empty() && std::ssize(step.results) != found->results) {
    step.results[0].place.fail(
        fmt::format("{} gives {}, not {}", name, count_of(found->results, "result"), step.results.size()), help);
  }
  return *found;
}

}  // namespace

Schedule apply_steps(const Function& function, std::span<const text::Step> steps) {
  Schedule schedule(function);
  Tensors tensors(function.graph());
  for (const text::Step& step : steps) {
    if (step.stage.text.empty() || step.primitive.text == "auto_rest") {
      if (!step.stage.text.empty() || step.primitive.text != "auto_rest" || !step.arguments.empty() ||
          !step.results.empty()) {
        step.stage.place.fail("a step is auto_rest(), or names its stage", "as in c.split(i, 8) -> io, ii");
      }
      schedule.auto_rest();
      continue;
    }
    schedule.plan().place = step.stage.place;
    step.stage.place.blame([&] {
      StepCall use{schedule, tensors, step, schedule[tensors[step.stage]]};
      primitive_of(step).run(use);
    });
  }
  schedule.plan().place = {};
  validate(schedule.plan());
  return schedule;
}

}  // namespace tenloom
