#include <tenloom/edsl/evaluate.hpp>

#include <fmt/format.h>

#include <unordered_map>

#include <tenloom/runtime/error.hpp>

#include "edsl/graph.hpp"
#include "edsl/read_safety.hpp"
#include "edsl/reference/interpreter.hpp"
#include "edsl/traverse.hpp"
#include "runtime/arguments.hpp"
#include "runtime/embedded/float_mode.hpp"

namespace tenloom::reference {
namespace {

/// The nodes that `definition` reads, once for each read.
std::vector<const TensorNode*> producers_of(const Compute& definition) {
  std::vector<const TensorNode*> producers;
  for (const Expr& expr : post_order(definition.bodies)) {
    if (const auto* read = expr->as<node::Read>()) producers.push_back(read->tensor.node().get());
  }
  return producers;
}

/// One call of a function: its stages in order, each kept until the last that reads it is done.
class Evaluation {
 public:
  Evaluation(const Function& function, std::span<const Array> inputs, std::span<const DimensionValue> dimensions)
      : graph_(function.graph()),
        signature_(signature_of(function)),
        dimensions_(infer_dimensions(signature_, inputs, dimensions)) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      values_[graph_.inputs[i].node().get()].arrays = {inputs[i].contiguous()};
    }
    for (const TenExpr& output : graph_.outputs) ++values_[output.node().get()].uses_left;
    for (const TenExpr& tensor : graph_.tensors) {
      if (const auto* array = tensor->as<Array>()) values_[tensor.node().get()].arrays = {*array};
      if (const auto* definition = tensor->as<Compute>()) {
        for (const TensorNode* producer : producers_of(*definition)) ++values_[producer].uses_left;
      }
    }
  }

  std::vector<Array> run() && {
    for (const TenExpr& tensor : graph_.tensors) {
      const auto* definition = tensor->as<Compute>();
      if (!definition) continue;
      values_[tensor.node().get()].arrays = run_stage(tensor, *definition);
      for (const TensorNode* producer : producers_of(*definition)) {
        if (--values_[producer].uses_left == 0) values_.erase(producer);
      }
    }
    std::vector<Array> outputs;
    for (const TenExpr& output : graph_.outputs) outputs.push_back(array_of(output));
    return outputs;
  }

 private:
  struct Value {
    std::vector<Array> arrays;  ///< One for each tensor of a node.
    std::size_t uses_left = 0;
  };

  Array array_of(const TenExpr& tensor) const { return values_.at(tensor.node().get()).arrays[tensor.component()]; }

  std::int64_t value_of(const Index& index) const {
    const Size size = to_size(index, graph_.dimensions);
    if (const std::optional<std::int64_t> value = size.evaluate(dimensions_)) return *value;
    refuse(fmt::format("the size {} overflows 64 bits", size.text));
  }

  std::vector<Array> allocate(const TenExpr& stage) const {
    std::vector<std::int64_t> shape;
    for (const DimExpr& extent : stage.shape()) shape.push_back(value_of(extent.index()));
    std::vector<Array> arrays;
    try {
      for (const DType type : stage->types) arrays.push_back(Array::uninitialized(type, shape));
    } catch (const Error& error) {
      refuse(fmt::format("stage {}: {}", graph_.name_of(stage), error.message()));
    }
    return arrays;
  }

  std::vector<Array> run_stage(const TenExpr& stage, const Compute& definition) const {
    std::vector<Array> arrays = allocate(stage);
    const Program program =
        make_program(definition, {.value_of = [this](const Index& size) { return value_of(size); },
                                  .array_of = [this](const TenExpr& tensor) { return array_of(tensor); }});
    if (const Stray stray = interpret(program, arrays)) {
      throw Error(fmt::format("{} failed: {} {}{}", graph_.name,
                              describe_stray_read(graph_.name_of(stage), *stray.tensor, stray.axis), stray.index,
                              when_dimensions(signature_, dimensions_)));
    }
    return arrays;
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    refuse_call(signature_, reason + when_dimensions(signature_, dimensions_));
  }

  const Graph& graph_;
  Signature signature_;
  std::vector<std::int64_t> dimensions_;
  std::unordered_map<const TensorNode*, Value> values_;
};

}  // namespace
}  // namespace tenloom::reference

namespace tenloom {

std::vector<Array> evaluate(const Function& function, ArraySpan inputs, const std::vector<DimensionValue>& dimensions) {
  const embedded::DefaultFloatMode float_mode;
  return reference::Evaluation(function, inputs, dimensions).run();
}

}  // namespace tenloom
