// Finds where a compiled program parts from the reference evaluator.

#include <tenloom/codegen/jit.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <map>
#include <unordered_set>

#include <tenloom/edsl/evaluate.hpp>

#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"
#include "schedules/plan.hpp"

namespace tenloom {
namespace {

DType coarser(DType a, DType b) {
  if (!is_float(a) || !is_float(b)) return is_float(a) ? a : b;
  return a == bf16 || b == bf16 ? bf16 : std::min(a, b);
}

/// How far a float may be from the one expected: a share of the largest finite magnitude, since a sum that cancels
/// keeps the rounding errors of its terms. `coarsest` is the least precise type whose errors the values may carry.
template <FloatElement T>
double tolerance_for(std::span<const T> expected, DType coarsest) {
  double largest = 0;
  for (const T value : expected) {
    if (std::isfinite(value)) largest = std::max<double>(largest, std::abs(value));
  }
  return largest * (coarsest == bf16 ? 2e-2 : coarsest == f16 ? 2e-3 : coarsest == f32 ? 2e-5 : 1e-12);
}

/// The offset of the first element that disagrees, or the size if none does.
template <class T>
std::int64_t first_disagreement(std::span<const T> got, std::span<const T> expected, DType coarsest) {
  if constexpr (FloatElement<T>) {
    const auto agree = [tolerance = tolerance_for(expected, coarsest)](double a, double b) {
      return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= tolerance;
    };
    return std::ranges::mismatch(got, expected, agree).in1 - got.begin();
  } else {
    return std::ranges::mismatch(got, expected).in1 - got.begin();
  }
}

/// "at [2, 0]: got 3, but the reference gives 4"; empty if the arrays agree.
std::string describe_difference(const Array& got, const Array& expected, DType coarsest) {
  return visit_dtype(got.dtype(), [&]<class T>(T) -> std::string {
    const std::int64_t offset =
        first_disagreement(got.values<T>(), expected.values<T>(), coarser(coarsest, got.dtype()));
    if (offset == got.size()) return "";
    std::vector<std::int64_t> point(got.rank());
    std::int64_t rest = offset;
    for (int axis = got.rank() - 1; axis >= 0; rest /= got.shape()[axis--]) point[axis] = rest % got.shape()[axis];
    return fmt::format("at [{}]: got {}, but the reference gives {}", fmt::join(point, ", "),
                       to_string(Scalar::of(got.dtype(), got.values<T>()[offset])),
                       to_string(Scalar::of(got.dtype(), expected.values<T>()[offset])));
  });
}

/// The tensors that a function computes, in order.
std::vector<TenExpr> stages_of(const Function& function) {
  std::vector<TenExpr> stages;
  for (const TenExpr& tensor : function.graph().tensors) {
    if (tensor->is_computed() && tensor->region() == 0)
      std::ranges::copy(components_of(tensor), std::back_inserter(stages));
  }
  return stages;
}

/// For each node, the least precise float type in which it, or any that it is made from, does arithmetic.
std::unordered_map<const TensorNode*, DType> find_precisions(const Graph& graph) {
  std::unordered_map<const TensorNode*, DType> found;
  for (const TenExpr& tensor : graph.tensors) {
    DType coarsest = f64;
    for (const TenExpr& producer : producers_of(*tensor.node()))
      coarsest = coarser(coarsest, found.at(producer.node().get()));
    const auto* compute = tensor->as<Compute>();
    for (const Expr& expr : compute ? post_order(compute->bodies) : std::vector<Expr>()) {
      if (expr->as<node::Reduce>() || expr->as<node::Operation>()) coarsest = coarser(coarsest, expr.dtype());
    }
    found.emplace(tensor.node().get(), coarsest);
  }
  return found;
}

/// Whether a stage can be an output with no change to its schedule, which must then store all of it, row by row.
bool can_expose(const Program& program, const TenExpr& stage) {
  if (!program.schedule()) return true;
  const Plan& plan = program.schedule()->plan();
  const StagePlan& planned = plan.stages[*plan.id_of(stage)];
  return std::holds_alternative<Root>(planned.placement) && planned.layout.empty();
}

/// `program`, with `extra` as outputs after its own.
Program exposing(const Program& program, const std::vector<TenExpr>& extra) {
  std::vector<TenExpr> outputs = program.function().outputs();
  outputs.insert(outputs.end(), extra.begin(), extra.end());
  const Function function = with_outputs(program.function(), outputs);
  if (!program.schedule()) return function;
  Schedule schedule = *program.schedule();
  Plan& plan = schedule.plan();
  plan.function = function;
  for (const TenExpr& stage : extra) plan.stages[*plan.id_of(stage)].is_output = true;
  return schedule;
}

}  // namespace

std::string compare_with_reference(const Program& program, ArraySpan inputs, const Options& options,
                                   const std::vector<DimensionValue>& dimensions) {
  const Graph& graph = program.function().graph();
  // By the name of each tensor that was examined. The first word on a tensor stands: more outputs can change the
  // automatic schedule, and with it hide the fault.
  std::map<std::string, std::string> differences;
  const auto coarse = find_precisions(graph);
  const auto examine = [&](const Program& variant) {
    const std::vector<Array> got = jit(variant, options).run(inputs, {.dimensions = dimensions});
    const std::vector<Array> expected = evaluate(variant.function(), inputs, dimensions);
    for (std::size_t i = 0; i < got.size(); ++i) {
      const TenExpr output = variant.function().outputs()[i];
      differences.emplace(graph.name_of(output),
                          describe_difference(got[i], expected[i], coarse.at(output.node().get())));
    }
  };
  examine(program);
  if (std::ranges::all_of(differences, [](const auto& entry) { return entry.second.empty(); })) return "";

  const std::vector<TenExpr> stages = stages_of(program.function());
  std::vector<TenExpr> extra = stages;
  std::erase_if(extra, [&](const TenExpr& stage) {
    return differences.contains(graph.name_of(stage)) || !can_expose(program, stage);
  });
  if (!extra.empty()) examine(exposing(program, extra));

  std::vector<std::string> unseen;
  auto stage = stages.begin();
  for (;; ++stage) {
    const auto found = differences.find(graph.name_of(*stage));
    if (found == differences.end())
      unseen.push_back(graph.name_of(*stage));
    else if (!found->second.empty())
      break;
  }
  const std::string& name = graph.name_of(*stage);
  std::string report = fmt::format("stage {} of {} differs {}", name, graph.name, differences.at(name));
  if (!unseen.empty()) {
    report +=
        fmt::format("\n  note: the schedule hides the values of these earlier stages: {}", fmt::join(unseen, ", "));
  }
  return report;
}

}  // namespace tenloom
