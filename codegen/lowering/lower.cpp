#include "codegen/lowering/lower.hpp"

#include <algorithm>

#include "codegen/lowering/agenda.hpp"
#include "codegen/lowering/prepare.hpp"
#include "codegen/lowering/produce.hpp"
#include "edsl/graph.hpp"
#include "edsl/overflow.hpp"

namespace tenloom::loops {
namespace {

Facts facts_of(const Graph& graph) {
  Facts facts;
  for (const SizeCondition& condition : graph.conditions) {
    if (condition.any_of.size() == 1 && !is_limit(condition)) facts.assume(condition.any_of[0]);
  }
  return facts;
}

class FunctionLowering {
 public:
  FunctionLowering(const Plan& plan, const Target& target, Intents intents)
      : graph_(plan.function.graph()),
        lowered_{{.signature = signature_of(plan.function), .target = &target}, facts_of(graph_)},
        builder_(lowered_.facts),
        context_{plan,
                 target,
                 prepare_definitions(plan, target),
                 std::vector<int>(plan.order.size()),
                 builder_,
                 intents == Intents::stated},
        entry_{.name = graph_.name, .variables = graph_.dimensions} {
    const std::vector<int> order = computation_order(plan);
    for (int rank = 0; rank < std::ssize(order); ++rank) context_.ranks[order[rank]] = rank;
  }

  Lowered run() && {
    make_agenda(context_);
    place_inputs();
    place_outputs();
    for (const int id : context_.agenda[0]) {
      produce(context_, id, [&](const Buffer& buffer) { entry_.body.emplace_back(Allocate{buffer}); });
      add_procedure(context_.plan.stages[id].name, id);
    }
    for (const auto& [output, buffer] : copied_back_) {
      copy(context_, context_.view_of(output), {buffer}, output);
      add_procedure(buffer->name + "_copy", std::nullopt);
    }
    lowered_.program.procedures.push_back(std::move(entry_));
    lowered_.program.signature.faults = std::move(context_.faults);
    lowered_.packed = std::move(context_.packed);
    return std::move(lowered_);
  }

 private:
  Buffer add_argument(const TenExpr& tensor, Storage storage, const Parameter& parameter, bool may_alias) {
    BufferInfo buffer{.name = parameter.name,
                      .element = tensor.dtype(),
                      .storage = storage,
                      .extents = extents_of(tensor.shape()),
                      .may_alias = may_alias};
    if (const std::optional<int> id = context_.plan.id_of(tensor))
      buffer.streams = when_to_stream(context_.plan.stages[*id]);
    if (parameter.strided) buffer.strides = strides_named(parameter.name, tensor.rank());
    for (const Index& stride : buffer.strides) entry_.variables.emplace_back(*stride.as_atom());
    return entry_.buffers.emplace_back(make_buffer(std::move(buffer)));
  }

  void place_inputs() {
    for (int position = 0; position < std::ssize(graph_.tensors); ++position) {
      const TenExpr& tensor = graph_.tensors[position];
      if (!tensor->as<Placeholder>() && !tensor->as<Array>()) continue;
      const bool is_overwritten =
          std::ranges::any_of(graph_.overwrites, [&](const auto& pair) { return pair.second == position; });
      context_.homes[tensor.node().get()].views = {
          {tensor->as<Array>()
               ? make_constant_buffer(graph_.name_of(tensor), *tensor->as<Array>())
               : add_argument(tensor, Storage::input, lowered_.program.signature.inputs[position], is_overwritten)}};
    }
  }

  void place_outputs() {
    for (std::size_t position = 0; position < graph_.outputs.size(); ++position) {
      const TenExpr& output = graph_.outputs[position];
      const Parameter& parameter = lowered_.program.signature.outputs[position];
      const Buffer buffer = add_argument(output, Storage::output, parameter, parameter.overwrites.has_value());
      if (!parameter.overwrites || can_write_over(context_, output, graph_.inputs[*parameter.overwrites]))
        context_.destinations[output].push_back({buffer});
      else
        copied_back_.emplace_back(output, buffer);
    }
  }

  /// Makes a procedure of what the builder holds.
  void add_procedure(const std::string& name, std::optional<int> id) {
    Body body = std::exchange(builder_, Builder(lowered_.facts)).take();
    if (body.empty()) return;
    std::vector<Procedure>& procedures = lowered_.program.procedures;
    entry_.body.emplace_back(Invoke{static_cast<int>(procedures.size())});
    procedures.push_back({.name = name, .body = std::move(body)});
    lowered_.roots.push_back(id);
  }

  const Graph& graph_;
  Lowered lowered_;
  Builder builder_;
  Context context_;
  Procedure entry_;
  /// Outputs that must wait in the arena until the input that they overwrite has been read, with their buffers.
  std::vector<std::pair<TenExpr, Buffer>> copied_back_;
};

}  // namespace

Lowered lower(const Plan& plan, const Target& target, Intents intents) {
  return FunctionLowering(plan, target, intents).run();
}

}  // namespace tenloom::loops
