#include "edsl/text/definition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "edsl/graph.hpp"
#include "edsl/text/statements.hpp"

namespace tenloom::text {
namespace {

using Kind = Syntax::Kind;

bool declares_dimension(const Syntax& parameter) {
  return parameter.children.size() == 2 && parameter[1].text == "dim";
}

TenExpr declare_input(Evaluator& evaluator, const Syntax& parameter) {
  const bool is_strided = parameter[1].kind == Kind::symbol;
  const Syntax& type = parameter[is_strided ? 2 : 1];
  const DType element = evaluator.type(type);
  const Syntax& extents = parameter.children.back();
  if (extents.kind != Kind::list)
    evaluator.fail(type, "a parameter needs a shape",
                   fmt::format("as in {0}[n, 256], or {0}[] for a scalar", type.text));
  std::vector<DimExpr> shape;
  for (const Syntax& extent : extents.children) shape.push_back(evaluator.size(extent));
  TenExpr input =
      evaluator.blame(parameter, [&] { return placeholder(unquote(parameter[0]), element, shape, {is_strided}); });
  if (!evaluator.add_tensor(input.name(), input))
    evaluator.fail(parameter, fmt::format("there are two parameters named {}", parameter[0].text));
  return input;
}

/// A dimension that only inner stages mention could be given by no argument, so it is most likely a slip.
void check_new_dimensions(const Evaluator& evaluator, std::span<const TenExpr> outputs) {
  for (const Syntax* name : evaluator.new_dimensions) {
    const Var dimension = Var::dimension(unquote(*name));
    const auto mentions_it = [&](const TenExpr& output) {
      return std::ranges::any_of(output.shape(),
                                 [&](const DimExpr& extent) { return mentions(extent.index(), dimension); });
    };
    if (std::ranges::any_of(outputs, mentions_it)) continue;
    std::vector<std::string> known;
    for (const auto& entry : evaluator.dimensions) known.push_back(entry.first);
    std::ranges::sort(known);
    evaluator.fail(
        *name, fmt::format("unknown dimension `{}`: no parameter or output has it", dimension.name()),
        suggest(dimension.name(), known, fmt::format("declare it among the parameters, as {}: dim", name->text)));
  }
}

}  // namespace

std::vector<TenExpr> run_body(Evaluator& evaluator, const Syntax& definition) {
  Statements(evaluator).run(std::span(definition.children).subspan(3));
  std::vector<TenExpr> outputs;
  for (const Syntax& output : definition[2].children) {
    if (!evaluator.tensors.contains(unquote(output[0]))) {
      std::vector<std::string> names;
      for (const TenExpr& tensor : evaluator.named) names.push_back(tensor.name());
      evaluator.fail(output, fmt::format("no statement defines the output {}", output[0].text),
                     suggest(unquote(output[0]), names));
    }
    // The copy that an output needs of a constant has the first claim on its name.
    const TenExpr& tensor = evaluator.find_tensor(output[0]);
    outputs.push_back(tensor->as<Array>() ? compute(unquote(output[0]), tensor.shape(), {}, tensor) : tensor);
  }
  return outputs;
}

Function define_function(Evaluator& evaluator, const Syntax& definition) {
  Graph graph{.name = unquote(definition[0])};
  for (const Syntax& parameter : definition[1].children) {
    const bool is_dimension = declares_dimension(parameter);
    const Syntax& sizes = is_dimension ? parameter[0] : parameter.children.back();
    if (is_dimension || sizes.kind == Kind::list) {
      for (const Syntax* name : evaluator.declare_dimensions(sizes))
        graph.dimensions.push_back(Var::dimension(unquote(*name)));
    }
    if (!is_dimension) graph.inputs.push_back(declare_input(evaluator, parameter));
  }
  graph.outputs = run_body(evaluator, definition);
  check_new_dimensions(evaluator, graph.outputs);
  graph.conditions = evaluator.conditions;
  for (const Syntax* name : evaluator.new_dimensions) graph.dimensions.push_back(Var::dimension(unquote(*name)));
  Function function = evaluator.blame(definition[0], [&] { return complete(std::move(graph), evaluator.named); });
  for (std::size_t i = 0; i < function.outputs().size(); ++i) {
    const Syntax& output = definition[2][i];
    if (output.children.size() == 1) continue;
    function = evaluator.blame(
        output, [&] { return function.overwriting(function.outputs()[i], evaluator.find_tensor(output[1])); });
  }
  return function;
}

}  // namespace tenloom::text
