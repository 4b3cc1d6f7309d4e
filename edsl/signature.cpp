// A Function's interface in the runtime's terms.

#include <algorithm>

#include "edsl/graph.hpp"

namespace tenloom {
namespace {

using Token = Size::Token;

void append(const Index& size, std::span<const Var> dimensions, std::vector<Token>& tokens);

void append(const Atom& atom, std::span<const Var> dimensions, std::vector<Token>& tokens) {
  using enum Size::Kind;
  if (atom.kind() == Atom::Kind::variable) {
    tokens.push_back({dimension, std::ranges::find(dimensions, Var(atom)) - dimensions.begin()});
  }
  for (const Index& operand : atom.operands()) {
    append(operand, dimensions, tokens);
    if (&operand == atom.operands().data()) continue;
    tokens.push_back({std::array{multiply, divide, modulo, min, max}[static_cast<int>(atom.kind()) - 1]});
  }
}

void append(const Index& size, std::span<const Var> dimensions, std::vector<Token>& tokens) {
  using enum Size::Kind;
  for (const Index::Term& term : size.terms()) {
    append(term.atom, dimensions, tokens);
    if (term.scale != 1) tokens.insert(tokens.end(), {{constant, term.scale}, {multiply}});
    if (&term != size.terms().data()) tokens.push_back({add});
  }
  if (size.is_constant())
    tokens.push_back({constant, size.constant()});
  else if (size.constant() != 0)
    tokens.insert(tokens.end(), {{constant, size.constant()}, {add}});
}

}  // namespace

Size to_size(const Index& size, std::span<const Var> dimensions) {
  Size result{.text = to_string(size)};
  append(size, dimensions, result.tokens);
  return result;
}

Signature signature_of(const Function& function) {
  const Graph& graph = function.graph();
  const auto sizes = [&](std::span<const Index> indices) {
    std::vector<Size> converted;
    for (const Index& index : indices) converted.push_back(to_size(index, graph.dimensions));
    return converted;
  };
  const auto parameters = [&](const std::vector<TenExpr>& tensors) {
    std::vector<Parameter> converted;
    for (const TenExpr& tensor : tensors) {
      const bool strided = !strides_of(tensor).empty();
      converted.push_back({graph.name_of(tensor), tensor.dtype(), sizes(extents_of(tensor.shape())), strided});
    }
    return converted;
  };
  Signature signature{.name = graph.name,
                      .dimensions = function.dimensions(),
                      .inputs = parameters(graph.inputs),
                      .outputs = parameters(graph.outputs),
                      .shared_scratch = to_size(0, {}),
                      .worker_scratch = to_size(0, {})};
  for (const auto& [output, input] : graph.overwrites) {
    signature.outputs[output].overwrites = input;
    signature.outputs[output].strided = signature.inputs[input].strided;
  }
  for (const SizeCondition& condition : graph.conditions) {
    signature.requirements.push_back({sizes(condition.any_of), condition.message});
  }
  return signature;
}

}  // namespace tenloom
