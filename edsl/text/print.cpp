#include "edsl/text/print.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "edsl/control.hpp"
#include "edsl/graph.hpp"
#include "edsl/overflow.hpp"
#include "edsl/text/operators.hpp"
#include "edsl/text/print_expression.hpp"
#include "edsl/text/syntax.hpp"

namespace tenloom::text {
namespace {

bool is_built_in(const std::string& name) {
  return op_named(name) || dtype_named(name) || name == "let" || name == "constant" || is_structural(name);
}

std::string print_header(const Graph& graph) {
  // Dimensions are declared where the inputs' shapes would not give them, or not in their order.
  std::vector<Var> appearing;
  const auto spell = [&](const Var& dimension) {
    if (std::ranges::count(appearing, dimension) == 0) appearing.push_back(dimension);
    return quote_name(dimension.name());
  };
  std::vector<std::string> parameters;
  for (const TenExpr& input : graph.inputs) {
    std::vector<std::string> extents;
    for (const DimExpr& extent : input.shape()) extents.push_back(to_string(extent.index(), spell));
    parameters.push_back(fmt::format("{}: {}{}[{}]", quote_name(graph.name_of(input)),
                                     input->as<Placeholder>()->strided ? "strided " : "", name_of(input.dtype()),
                                     fmt::join(extents, ", ")));
  }
  const bool is_in_order = std::equal(appearing.begin(), appearing.end(), graph.dimensions.begin());
  std::vector<std::string> declared;
  for (const Var& dimension : std::span(graph.dimensions).subspan(is_in_order ? appearing.size() : 0))
    declared.push_back(quote_name(dimension.name()) + ": dim");
  parameters.insert(is_in_order ? parameters.end() : parameters.begin(), declared.begin(), declared.end());

  std::vector<std::string> outputs;
  for (const TenExpr& output : graph.outputs) {
    const auto input = graph.overwrites.find(static_cast<int>(outputs.size()));
    outputs.push_back(quote_name(graph.name_of(output)));
    if (input != graph.overwrites.end())
      outputs.back() += " overwrites " + quote_name(graph.name_of(graph.inputs[input->second]));
  }
  return fmt::format("def {}({}) -> {} {{\n", quote_name(graph.name), fmt::join(parameters, ", "),
                     fmt::join(outputs, ", "));
}

/// The conditions that the function has from its source or from stages that are gone, and that its text would lose.
std::string print_requirements(const Vocabulary& vocabulary) {
  const Graph& graph = vocabulary.graph;
  if (std::ranges::all_of(graph.conditions, is_limit)) return "";
  const Function bare = complete({.name = graph.name, .inputs = graph.inputs, .outputs = graph.outputs});
  std::set<std::vector<Index>> implied;
  for (const SizeCondition& condition : bare.graph().conditions) implied.insert(condition.any_of);
  const AxisNames names(vocabulary, {});
  std::string text;
  for (const SizeCondition& condition : graph.conditions) {
    if (is_limit(condition) || !implied.insert(condition.any_of).second) continue;
    std::vector<std::string> tests;
    for (const Index& size : condition.any_of) tests.push_back(names.spell(size) + " >= 0");
    text += fmt::format("  require({}, {})\n", fmt::join(tests, " || "), quote_string(condition.message));
  }
  return text;
}

std::string print_values(const Array& array, const Vocabulary& vocabulary) {
  std::vector<std::string> values;
  visit_dtype(array.dtype(), [&]<class T>(T) {
    // A bool from outside may be any byte.
    using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;
    for (const Stored value : std::span(static_cast<const Stored*>(array.data()), array.size()))
      values.push_back(vocabulary.literal(Scalar::of(array.dtype(), value)));
  });
  return fmt::format("{}, [{}], [{}]", name_of(array.dtype()), fmt::join(array.shape(), ", "), fmt::join(values, ", "));
}

class StatementPrinter {
 public:
  StatementPrinter(const Vocabulary& vocabulary, const ConstantFile& file_of)
      : graph_(vocabulary.graph), vocabulary_(vocabulary), file_of_(file_of) {
    for (const TenExpr& tensor : graph_.tensors) {
      if (tensor->is_computed() || tensor->as<Array>()) members_[tensor->region()].push_back(tensor);
      if (tensor->as<Control>() && uses_.empty()) uses_ = count_uses(graph_);
    }
  }

  /// The statements of a region, or of none.
  std::string print(RegionId region, const std::string& indent) {
    std::string text;
    for (const TenExpr& tensor : members_[region]) text += indent + statement(tensor, indent) + "\n";
    return text;
  }

 private:
  std::string names(std::span<const TenExpr> tensors) const {
    std::vector<std::string> quoted;
    for (const TenExpr& tensor : tensors) quoted.push_back(quote_name(graph_.name_of(tensor)));
    return fmt::to_string(fmt::join(quoted, ", "));
  }

  std::string flag(std::string_view name, bool is_set) const {
    return is_set ? fmt::format(", {}={}", name, vocabulary_.literal(Scalar::of(boolean, true))) : "";
  }

  std::string statement(const TenExpr& tensor, const std::string& indent) {
    if (tensor->as<Control>()) return control(tensor, indent);
    const std::string targets = names(components_of(tensor));
    if (const auto* array = tensor->as<Array>()) {
      const std::optional<std::string> file = file_of_(graph_.name_of(tensor), *array);
      return fmt::format("{} = {}{})", targets, vocabulary_.call("constant"),
                         file ? quote_string(*file) : print_values(*array, vocabulary_));
    }
    if (const auto* scatter = tensor->as<Scatter>()) {
      return fmt::format("{} = {}{}, [{}], {}{}{})", targets, vocabulary_.call("scatter"), names({&scatter->base, 1}),
                         names(scatter->indices), names({&scatter->values, 1}),
                         scatter->combine ? fmt::format(", combine={}", info(*scatter->combine).name) : "",
                         flag("drop", scatter->drops));
    }
    const Compute& compute = *tensor->as<Compute>();
    AxisNames axis_names(vocabulary_, named_axes(compute));
    std::vector<std::string> axes;
    for (const Axis& axis : compute.axes)
      axes.push_back(fmt::format("{}: {}", quote_name(axis_names(axis)), axis_names.spell(axis->range.end)));
    return fmt::format("{}[{}] = {}", targets, fmt::join(axes, ", "),
                       print_expressions(compute.bodies, vocabulary_, axis_names));
  }

  std::string control(const TenExpr& tensor, const std::string& indent) {
    const Control& control = *tensor->as<Control>();
    std::vector<std::string> bodies;
    for (const Region& region : control.regions) {
      bodies.push_back(fmt::format("[{}] -> [{}] {{\n{}{}}}", names(region.parameters), names(region.results),
                                   print(region.id, indent + "  "), indent));
    }
    const Tensors all = components_of(tensor);
    const auto old_carries = std::span(all).last(count_old_carries(*tensor.node()));
    const bool has_history =
        std::ranges::any_of(old_carries, [&](const TenExpr& part) { return uses_.contains(part); });
    const std::span operands(control.operands);
    std::string arguments = control.kind == Control::Kind::choice
                                ? fmt::format("{}, [{}], [{}]", names(operands.first(1)), fmt::join(bodies, ", "),
                                              names(operands.subspan(1)))
                                : fmt::format("{}, carry=[{}]", bodies[0], names(operands.first(control.carries)));
    if (control.kind == Control::Kind::scan) {
      arguments += operands.size() > control.carries
                       ? fmt::format(", over=[{}]", names(operands.subspan(control.carries)))
                       : ", length=" + AxisNames(vocabulary_, {}).spell(control.length);
      arguments += flag("reverse", control.reverse) + flag("history", has_history);
    }
    return fmt::format("{} = {}{})", names(std::span(all).first(all.size() - (has_history ? 0 : old_carries.size()))),
                       vocabulary_.call(name_of(control.kind)), arguments);
  }

  const Graph& graph_;
  const Vocabulary& vocabulary_;
  const ConstantFile& file_of_;
  std::unordered_map<RegionId, Tensors> members_;
  std::unordered_map<TenExpr, int> uses_;
};

std::string print_argument(const Step::Argument& argument, const Vocabulary& vocabulary) {
  if (const auto* name = std::get_if<Name>(&argument.value)) return quote_name(name->text);
  if (const auto* number = std::get_if<std::int64_t>(&argument.value)) return fmt::to_string(*number);
  const auto& [axes, results] = std::get<IndexMap>(argument.value);
  AxisNames names(vocabulary, axes);
  std::vector<std::string> from;
  std::vector<std::string> to;
  for (const Axis& axis : axes) from.push_back(quote_name(names(axis)));
  for (const Expr& result : results) to.push_back(names.spell(*settle(result)->index));
  return fmt::format("[{}] -> [{}]", fmt::join(from, ", "), fmt::join(to, ", "));
}

std::string print_step(const Step& step, const Vocabulary& vocabulary) {
  std::vector<std::string> arguments;
  std::vector<std::string> results;
  for (const Step::Argument& argument : step.arguments) arguments.push_back(print_argument(argument, vocabulary));
  for (const Name& result : step.results) results.push_back(quote_name(result.text));
  return fmt::format("  {}{}({}){}{}\n", step.stage.text.empty() ? "" : quote_name(step.stage.text) + ".",
                     step.primitive.text, fmt::join(arguments, ", "), results.empty() ? "" : " -> ",
                     fmt::join(results, ", "));
}

}  // namespace

std::string print(std::span<const Entry> entries, const ConstantFile& file_of) {
  std::string text;
  std::unordered_set<std::string> hiding;
  for (const auto& [function, steps] : entries) {
    const Graph& graph = function.graph();
    const Vocabulary vocabulary(graph, hiding);
    if (is_built_in(graph.name)) hiding.insert(graph.name);
    text += (text.empty() ? "" : "\n") + print_header(graph) + print_requirements(vocabulary);
    text += StatementPrinter(vocabulary, file_of).print(0, "  ") + "}\n";
    if (!steps) continue;
    text += fmt::format("\nschedule {} {{\n", quote_name(graph.name));
    for (const Step& step : *steps) text += print_step(step, vocabulary);
    text += "}\n";
  }
  return text;
}

}  // namespace tenloom::text
