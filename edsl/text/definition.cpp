#include "edsl/text/definition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "edsl/graph.hpp"
#include "edsl/index/facts.hpp"
#include "edsl/text/statements.hpp"

namespace tenloom::text {
namespace {

using Kind = Syntax::Kind;

bool declares_dimension(const Syntax& parameter) {
  return parameter.children.size() == 2 && parameter[1].text == "dim";
}

/// Runs the statements of a definition, and gives its outputs.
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

/// A size of the callee's in the caller's terms.
Index translated(const Index& size, const std::unordered_map<Var, Index>& known) {
  return substitute(
      size, [&](const Atom& atom) { return atom.depth() == 0 ? std::optional(known.at(Var(atom))) : std::nullopt; });
}

/// Finds the callee's dimensions in terms of the caller's, from extents with one unknown that they are linear in.
void match_dimensions(std::unordered_map<Var, Index>& known, std::span<const TenExpr> parameters,
                      std::span<const TenExpr> arguments) {
  for (bool progress = true; std::exchange(progress, false);) {
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      for (int axis = 0; axis < std::min(parameters[i].rank(), arguments[i].rank()); ++axis) {
        const Index& extent = parameters[i].shape()[axis].index();
        std::vector<Var> unknown = variables_of(extent);
        std::erase_if(unknown, [&](const Var& var) { return known.contains(var); });
        const std::int64_t scale = unknown.size() == 1 ? extent.scale_of(unknown[0]) : 0;
        const Index rest = scale == 0 ? extent : extent - unknown[0] * Index(scale);
        if (scale == 0 || mentions(rest, unknown[0])) continue;
        known.emplace(unknown[0], (arguments[i].shape()[axis].index() - translated(rest, known)) / scale);
        progress = true;
      }
    }
  }
}

}  // namespace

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

std::vector<TenExpr> inline_definition(Evaluator& evaluator, const Syntax& definition, const Function& function,
                                       Evaluator& caller, const Syntax& call, std::span<const TenExpr> given,
                                       std::span<const Syntax> written) {
  const std::vector<TenExpr>& parameters = function.inputs();
  const std::vector<Var>& dimensions = function.graph().dimensions;
  std::unordered_map<Var, Index> known;
  std::vector<TenExpr> arguments(given.begin(), given.end());
  std::vector<const Syntax*> places(given.size(), &call);
  for (const Syntax& argument : written) {
    if (argument.kind == Kind::option) {
      const auto dimension = std::ranges::find(dimensions, unquote(argument[0]), &Var::name);
      if (dimension == dimensions.end())
        caller.fail(argument, fmt::format("{} has no dimension {}", function.name(), argument[0].text),
                    "tensors are passed by position");
      if (!known.emplace(*dimension, caller.size(argument[1]).index()).second)
        caller.fail(argument, fmt::format("{} is given twice", argument[0].text));
      continue;
    }
    // A literal takes the parameter's type.
    const Value value = caller.value(argument);
    const DType wanted = arguments.size() < parameters.size() ? parameters[arguments.size()].dtype() : f32;
    if (std::holds_alternative<std::vector<Value>>(value)) caller.refuse_tuple(argument);
    const auto* scalar = std::get_if<Expr>(&value);
    arguments.push_back(
        scalar ? caller.blame(argument, [&] { return make_compute("scalar", {}, {settle(*scalar, wanted)}); })
               : std::get<TenExpr>(value));
    places.push_back(&argument);
  }
  if (arguments.size() != parameters.size()) {
    caller.fail(call, fmt::format("{} takes {} {}, but is given {}", function.name(), parameters.size(),
                                  parameters.size() == 1 ? "tensor" : "tensors", arguments.size()));
  }

  caller.blame(call, [&] { match_dimensions(known, parameters, arguments); });
  for (const Var& dimension : dimensions) {
    if (!known.contains(dimension)) {
      caller.fail(call, fmt::format("the arguments do not fix dimension {} of {}", dimension.name(), function.name()),
                  fmt::format("give it by name, as {}=8", quote_name(dimension.name())));
    }
    const Index& value = known.at(dimension);
    const std::string negative = fmt::format("dimension {} of {} would be {}, which is negative", dimension.name(),
                                             function.name(), to_string(value));
    if (Facts().refutes(value)) caller.fail(call, negative);
    if (!Facts().proves(value)) caller.conditions.push_back({{value}, negative});
    evaluator.dimensions.emplace(dimension.name(), DimExpr(value));
  }
  const bool differentiates = definition.text.find("differentiate") != std::string_view::npos;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    std::vector<DimExpr> shape;
    for (const DimExpr& extent : parameters[i].shape())
      shape.emplace_back(caller.blame(call, [&] { return translated(extent.index(), known); }));
    if (arguments[i].dtype() != parameters[i].dtype() || arguments[i].shape() != shape) {
      caller.fail(
          *places[i],
          fmt::format("{} takes {}, which here is {}{}, but is given {}", function.name(), describe(parameters[i]),
                      name_of(parameters[i].dtype()), to_string(ShapeExpr(shape)), describe(arguments[i])),
          "types must be the same, and shapes the same for all values of the dimensions");
    }
    // A derivative by a parameter must not see that the caller's tensors are one, or come from one another.
    const bool is_copied = differentiates && is_float(arguments[i].dtype());
    evaluator.add_tensor(parameters[i].name(),
                         is_copied ? compute(parameters[i].name(), shape, {}, arguments[i]) : arguments[i]);
  }
  std::vector<TenExpr> outputs = run_body(evaluator, definition);
  std::ranges::copy(evaluator.conditions, std::back_inserter(caller.conditions));
  return outputs;
}

}  // namespace tenloom::text
