// A call of an earlier `def`. Its body runs again, with its dimensions and parameters bound to the caller's.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "edsl/graph.hpp"
#include "edsl/index/facts.hpp"
#include "edsl/text/definition.hpp"

namespace tenloom::text {
namespace {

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

/// What one call gives to a function. Errors point into the caller's text.
class Arguments {
 public:
  Arguments(const Function& function, Evaluator& caller, const Syntax& call, std::span<const TenExpr> given,
            std::span<const Syntax> written)
      : function_(function),
        parameters_(function.inputs()),
        caller_(caller),
        call_(call),
        tensors_(given.begin(), given.end()),
        places_(given.size(), &call) {
    for (const Syntax& argument : written) {
      if (argument.kind == Syntax::Kind::option)
        add_dimension(argument);
      else
        add_tensor(argument);
    }
    if (tensors_.size() != parameters_.size()) {
      caller.fail(call, fmt::format("{} takes {} {}, but is given {}", function.name(), parameters_.size(),
                                    parameters_.size() == 1 ? "tensor" : "tensors", tensors_.size()));
    }
    caller.blame(call, [&] { match_dimensions(known_, parameters_, tensors_); });
  }

  /// The value of one of the function's dimensions. If that could be negative, the caller gains a condition.
  DimExpr value_of(const Var& dimension) const {
    if (!known_.contains(dimension)) {
      caller_.fail(call_,
                   fmt::format("the arguments do not fix dimension {} of {}", dimension.name(), function_.name()),
                   fmt::format("give it by name, as {}=8", quote_name(dimension.name())));
    }
    const Index& value = known_.at(dimension);
    const std::string negative = fmt::format("dimension {} of {} would be {}, which is negative", dimension.name(),
                                             function_.name(), to_string(value));
    if (Facts().refutes(value)) caller_.fail(call_, negative);
    if (!Facts().proves(value)) caller_.conditions.push_back({{value}, negative});
    return DimExpr(value);
  }

  /// The tensor for the parameter at `position`. Fails unless it has that parameter's type and shape.
  const TenExpr& checked_tensor(std::size_t position) const {
    const TenExpr& parameter = parameters_[position];
    const TenExpr& tensor = tensors_[position];
    std::vector<DimExpr> shape;
    for (const DimExpr& extent : parameter.shape())
      shape.emplace_back(caller_.blame(call_, [&] { return translated(extent.index(), known_); }));
    if (tensor.dtype() == parameter.dtype() && tensor.shape() == shape) return tensor;
    caller_.fail(*places_[position],
                 fmt::format("{} takes {}, which here is {}{}, but is given {}", function_.name(), describe(parameter),
                             name_of(parameter.dtype()), to_string(ShapeExpr(shape)), describe(tensor)),
                 "types must be the same, and shapes the same for all values of the dimensions");
  }

 private:
  void add_dimension(const Syntax& option) {
    const std::vector<Var>& dimensions = function_.graph().dimensions;
    const auto dimension = std::ranges::find(dimensions, unquote(option[0]), &Var::name);
    if (dimension == dimensions.end())
      caller_.fail(option, fmt::format("{} has no dimension {}", function_.name(), option[0].text),
                   "tensors are passed by position");
    if (!known_.emplace(*dimension, caller_.size(option[1]).index()).second)
      caller_.fail(option, fmt::format("{} is given twice", option[0].text));
  }

  void add_tensor(const Syntax& argument) {
    const Value value = caller_.value(argument);
    if (std::holds_alternative<std::vector<Value>>(value)) caller_.refuse_tuple(argument);
    // A literal takes the parameter's type.
    const DType wanted = tensors_.size() < parameters_.size() ? parameters_[tensors_.size()].dtype() : f32;
    const auto* scalar = std::get_if<Expr>(&value);
    tensors_.push_back(
        scalar ? caller_.blame(argument, [&] { return make_compute("scalar", {}, {settle(*scalar, wanted)}); })
               : std::get<TenExpr>(value));
    places_.push_back(&argument);
  }

  const Function& function_;
  std::span<const TenExpr> parameters_;
  Evaluator& caller_;
  const Syntax& call_;
  std::vector<TenExpr> tensors_;
  std::vector<const Syntax*> places_;     ///< Where each of those is written.
  std::unordered_map<Var, Index> known_;  ///< The function's dimensions, in the caller's terms.
};

}  // namespace

std::vector<TenExpr> inline_definition(Evaluator& evaluator, const Syntax& definition, const Function& function,
                                       Evaluator& caller, const Syntax& call, std::span<const TenExpr> given,
                                       std::span<const Syntax> written) {
  const Arguments arguments(function, caller, call, given, written);
  for (const Var& dimension : function.graph().dimensions)
    evaluator.dimensions.emplace(dimension.name(), arguments.value_of(dimension));

  // A derivative by a parameter must not see that the caller's tensors are one, or come from one another.
  const bool differentiates = definition.text.find("differentiate") != std::string_view::npos;
  for (std::size_t i = 0; i < function.inputs().size(); ++i) {
    const std::string& name = function.inputs()[i].name();
    const TenExpr& tensor = arguments.checked_tensor(i);
    const bool is_copied = differentiates && is_float(tensor.dtype());
    evaluator.add_tensor(name, is_copied ? compute(name, tensor.shape(), {}, tensor) : tensor);
  }
  std::vector<TenExpr> outputs = run_body(evaluator, definition);
  std::ranges::copy(evaluator.conditions, std::back_inserter(caller.conditions));
  return outputs;
}

}  // namespace tenloom::text
