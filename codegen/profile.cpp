// The kernel is built as ever, except that its entry reads the clock into one more output between its calls.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <tenloom/codegen/profile.hpp>
#include <unordered_set>

#include "codegen/as_build.hpp"
#include "codegen/compile.hpp"
#include "codegen/lowering/lower.hpp"
#include "codegen/passes/passes.hpp"
#include "edsl/control.hpp"
#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"
#include "runtime/arguments.hpp"
#include "schedules/automatic/automatic.hpp"
#include "schedules/automatic/product.hpp"
#include "schedules/patterns.hpp"
#include "schedules/plan.hpp"

namespace tenloom {
namespace {

using namespace std::chrono_literals;

constexpr auto measuring_time = 300ms;
constexpr std::size_t least_calls = 5;
constexpr std::size_t most_calls = 1000;

void add_clock(loops::Program& program, std::int64_t calls) {
  const loops::Buffer times = loops::make_buffer({"times", i64, loops::Storage::output, {calls + 1}});
  Signature& signature = program.signature;
  loops::Procedure& entry = program.procedures.back();
  entry.buffers.insert(entry.buffers.begin() + std::ssize(signature.inputs) + std::ssize(signature.outputs), times);
  signature.outputs.push_back({"times", i64, {to_size(calls + 1, {})}});
  std::int64_t count = 0;
  const auto read_clock = [&] {
    entry.body.emplace_back(loops::RoutineCall{Routine::read_clock, i64, {loops::Access{times, {count++}}}});
  };
  loops::Body body = std::exchange(entry.body, {});
  read_clock();
  for (loops::Statement& statement : body) {
    if (std::holds_alternative<loops::Invoke>(entry.body.emplace_back(std::move(statement)))) read_clock();
  }
}

/// The median time of each call in a program's entry, in milliseconds.
std::vector<double> time_calls(loops::Lowered lowered, ArraySpan inputs, const Options& options,
                               const std::vector<DimensionValue>& dimensions) {
  loops::Stopwatch unread;
  loops::run_passes(lowered.program, lowered.facts, unread);
  add_clock(lowered.program, std::ssize(lowered.roots));
  const Kernel kernel(load(make_binary(std::move(lowered.program), Backend::llvm),
                           {.target = options.target, .threads = options.threads}));
  const std::vector<Array> outputs = kernel.run(inputs, {.dimensions = dimensions});
  const std::span<const std::int64_t> times = outputs.back().values<std::int64_t>();
  std::vector<std::vector<double>> samples(lowered.roots.size());
  const auto end = std::chrono::steady_clock::now() + measuring_time;
  for (std::size_t call = 0; call < least_calls || (call < most_calls && std::chrono::steady_clock::now() < end);
       ++call) {
    kernel.into(inputs, outputs, {.dimensions = dimensions});
    for (std::size_t i = 0; i < samples.size(); ++i)
      samples[i].push_back(static_cast<double>(std::max<std::int64_t>(times[i + 1] - times[i], 1)) / 1e6);
  }
  std::vector<double> medians;
  for (std::vector<double>& sample : samples) {
    std::ranges::sort(sample);
    medians.push_back(sample[sample.size() / 2]);
  }
  return medians;
}

/// Counts what the stages of a group do, at the sizes of one call.
class Survey {
 public:
  Survey(const Plan& plan, std::vector<std::int64_t> dimensions) : plan_(plan), dimensions_(std::move(dimensions)) {
    for (const int id : plan.order) {
      const StagePlan& stage = plan.stages[id];
      if (std::holds_alternative<Root>(stage.placement) && !stage.leader)
        by_region_[stage.definition.tensor->region()].push_back(id);
    }
  }

  GroupProfile describe(int root) {
    group_ = {};
    inside_.clear();
    outside_.clear();
    add(root, 1);
    for (const TenExpr& tensor : components_of(plan_.stages[root].definition.tensor)) {
      if (tensor.component() + count_old_carries(*tensor.node()) < tensor->types.size()) outside_.insert(tensor);
    }
    for (const TenExpr& tensor : outside_) {
      const std::optional<int> id = plan_.id_of(tensor);
      if (tensor->region() == 0 && (!id || id == root || !inside_.contains(*id)))
        group_.bytes += value_of(tensor.shape().size().index()) * size_of(tensor.dtype());
    }
    return std::move(group_);
  }

 private:
  double value_of(const Index& size) const {
    return static_cast<double>(to_size(size, plan_.function.graph().dimensions).evaluate(dimensions_).value_or(0));
  }

  double count_operations(std::span<const Expr> roots, const StagePlan& stage) const {
    double count = 0;
    for (const Expr& expr :
         post_order(roots, [](const Expr& part) { return !part->as<node::Reduce>() && !is_repair(part); })) {
      if (const auto* reduce = expr->as<node::Reduce>())
        count += (stage.running ? 1 : value_of(product(extents_of(reduce->axes)))) *
                 (count_operations(expr->operands, stage) + (is_float(expr.dtype()) ? 1 : 0));
      const auto* operation = expr->as<node::Operation>();
      if (operation && is_float(expr.dtype()) && info(operation->op).op_class <= OpClass::library) count += 1;
    }
    return count;
  }

  void add(int id, double times) {
    if (!inside_.insert(id).second) return;
    const StagePlan& stage = plan_.stages[id];
    const Definition& definition = stage.definition;
    group_.stages.push_back(stage.name);
    group_.operations +=
        times * value_of(product(extents_of(definition.axes))) * count_operations(definition.bodies, stage);
    if (const auto* compute = definition.tensor->as<Compute>(); compute && !stage.tensorized) {
      const std::string reason =
          match_product(*compute) ? "its schedule does not tensorize it" : why_no_product(*compute);
      if (!reason.empty()) group_.notes.push_back(fmt::format("{} is not on the tile: {}", stage.name, reason));
    }
    for (const TenExpr& producer : producers_of(definition)) {
      const std::optional<int> other = plan_.id_of(producer);
      if (other && !std::holds_alternative<Root>(plan_.stages[*other].placement)) add(*other, times);
      outside_.insert(producer);
    }
    for (const int follower : stage.followers) add(follower, times);
    const auto* control = definition.tensor->as<Control>();
    for (const Region& region : control ? std::span(control->regions) : std::span<const Region>()) {
      for (const int member : by_region_[region.id])
        add(member, times * (control->kind == Control::Kind::scan ? value_of(control->length) : 1));
    }
  }

  const Plan& plan_;
  std::vector<std::int64_t> dimensions_;
  std::unordered_map<RegionId, std::vector<int>> by_region_;
  GroupProfile group_;
  std::unordered_set<int> inside_;
  std::unordered_set<TenExpr> outside_;
};

std::vector<GroupProfile> profile_groups(const Program& program, ArraySpan inputs, const Options& options,
                                         const std::vector<DimensionValue>& dimensions) {
  const Target& target = loops::runnable_target(options);
  const Schedule schedule = whole_schedule(program, target, options.strict);
  loops::Lowered lowered = loops::lower(schedule.plan(), target);
  Survey survey(schedule.plan(), infer_dimensions(lowered.program.signature, inputs, dimensions));
  std::vector<GroupProfile> groups;
  for (const std::optional<int> root : lowered.roots)
    groups.push_back(root ? survey.describe(*root) : GroupProfile{{"the copy of an output"}});
  const std::vector<double> times = time_calls(std::move(lowered), inputs, options, dimensions);
  for (std::size_t i = 0; i < groups.size(); ++i) groups[i].milliseconds = times[i];
  return groups;
}

/// Every thread keeps enough sums going to fill its units, from operands that stay in the first-level cache.
double measure_peak(const Options& options) {
  const Target& target = loops::runnable_target(options);
  const std::int64_t columns = target.tile_columns(f32);
  const TenExpr a = placeholder("a", f32, {target.tile_rows, 256});
  const TenExpr b = placeholder("b", f32, {256, columns});
  const Axis again = reduce_axis("again", 16);
  const Axis k = reduce_axis("k", 256);
  const TenExpr c = compute("c", {512, target.tile_rows, columns}, [&](const Expr&, const Expr& i, const Expr& j) {
    return sum(a(i, k) * b(k, j), {again, k});
  });
  Schedule schedule(Function("peak", {a, b}, {c}));
  schedule[c].parallel(c.axis(0)).tensorize(c.axis(1));
  return profile_groups(schedule, {Array(f32, {target.tile_rows, 256}), Array(f32, {256, columns})}, options, {})[0]
      .gflops();
}

double measure_copy(const Options& options) {
  constexpr std::int64_t size = std::int64_t{1} << 25;
  const TenExpr source = placeholder("source", f32, {size});
  const Array values = Array::uninitialized(f32, {size});
  std::ranges::fill(values.mutable_values<float>(), 1.0F);
  return profile_groups(Function("copy", {source}, {source}), {values}, options, {})[0].gbps();
}

std::vector<BuildStep> time_build(const Program& program, const Options& options) {
  loops::Stopwatch watch;
  const loops::Binary binary = loops::make_binary(
      loops::compile(program, loops::runnable_target(options), options.strict, watch), Backend::llvm);
  watch.end("LLVM");
  const Compiled compiled = load(binary, {.target = options.target});
  watch.end("link");
  return watch.steps();
}

}  // namespace

Profile profile(const Program& program, ArraySpan inputs, const Options& options,
                const std::vector<DimensionValue>& dimensions) {
  return loops::as_build(options, [&]() -> Profile {
    return {profile_groups(program, inputs, options, dimensions), measure_peak(options), measure_copy(options),
            time_build(program, options)};
  });
}

}  // namespace tenloom
