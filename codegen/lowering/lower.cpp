#include "codegen/lowering/lower.hpp"

#include "codegen/lowering/pack_constant.hpp"
#include "codegen/lowering/prepare.hpp"
#include "codegen/lowering/stage.hpp"
#include "edsl/graph.hpp"

namespace tenloom::loops {
namespace {

Facts facts_of(const Graph& graph) {
  Facts facts;
  for (const SizeCondition& condition : graph.conditions) {
    if (condition.any_of.size() == 1) facts.assume(condition.any_of[0]);
  }
  return facts;
}

Buffer make_argument(const std::string& name, const TenExpr& tensor, Storage storage) {
  return make_buffer({name, tensor.dtype(), storage, extents_of(tensor.shape())});
}

/// Gives a home to the inputs, the constants and the outputs, and lists the caller's buffers.
std::vector<Buffer> place_arguments(Context& context, const Signature& signature) {
  const Graph& graph = context.plan.function.graph();
  std::vector<Buffer> arguments;
  for (const TenExpr& tensor : graph.tensors) {
    const std::string& name = graph.name_of(tensor);
    if (tensor->as<Placeholder>()) arguments.push_back(make_argument(name, tensor, Storage::input));
    if (tensor->as<Compute>()) continue;
    context.homes[tensor.node().get()].buffers = {tensor->as<Array>() ? make_constant_buffer(name, *tensor->as<Array>())
                                                                      : arguments.back()};
  }
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    const TenExpr& output = graph.outputs[i];
    std::vector<Buffer>& buffers = context.homes[output.node().get()].buffers;
    for (auto component = static_cast<int>(buffers.size()); component < std::ssize(output->types); ++component) {
      buffers.push_back(make_argument(graph.name_of(output), TenExpr(output.node(), component), Storage::scratch));
    }
    arguments.push_back(buffers[output.component()] =
                            make_argument(signature.outputs[i].name, output, Storage::output));
  }
  return arguments;
}

}  // namespace

Lowered lower(const Schedule& schedule, const Target& target) {
  const Plan& plan = schedule.plan();
  validate(plan);
  const Graph& graph = plan.function.graph();
  Lowered lowered{{.signature = signature_of(plan.function), .target = &target}, facts_of(graph)};
  Context context{plan, target, prepare_definitions(plan, target), std::vector<int>(plan.order.size()),
                  Builder(lowered.facts)};
  for (int rank = 0; rank < std::ssize(plan.order); ++rank) context.ranks[plan.order[rank]] = rank;

  std::vector<Procedure>& procedures = lowered.program.procedures;
  Procedure entry{.name = graph.name,
                  .buffers = place_arguments(context, lowered.program.signature),
                  .variables = graph.dimensions};
  for (const int id : plan.order) {
    const StagePlan& stage = plan.stages[id];
    if (!std::holds_alternative<Root>(stage.placement)) continue;
    const TensorNode* node = stage.definition.tensor.node().get();
    if (std::optional<Home> packed = pack_constant(context, id)) {
      context.homes[node] = std::move(*packed);
      continue;
    }
    const Box domain = domain_of(stage.definition);
    if (!stage.is_output) context.homes[node] = make_home(stage, domain, Storage::scratch, context.builder.facts());
    for (const Buffer& buffer : context.homes.at(node).buffers) {
      if (buffer->storage == Storage::scratch) entry.body.emplace_back(Allocate{buffer});
    }
    context.builder = Builder(lowered.facts);
    lower_stage(context, id, domain);
    entry.body.emplace_back(Invoke{static_cast<int>(procedures.size())});
    procedures.push_back({.name = stage.name, .body = context.builder.take()});
  }
  procedures.push_back(std::move(entry));
  lowered.program.signature.faults = std::move(context.faults);
  return lowered;
}

}  // namespace tenloom::loops
