#include <tenloom/edsl/inputs.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <random>
#include <utility>

#include "edsl/graph.hpp"
#include "runtime/arguments.hpp"

namespace tenloom {
namespace {

/// The standard fixes the engine's output, but not that of its distributions.
void fill_randomly(const Array& array, std::mt19937_64& engine) {
  visit_dtype(array.dtype(), [&]<class T>(T) {
    for (T& value : array.mutable_values<T>()) {
      if constexpr (FloatElement<T>)
        value = static_cast<T>(static_cast<double>(static_cast<std::int64_t>(engine())) * 0x1p-63);
      else
        value = static_cast<T>(engine() % (std::same_as<T, bool> ? 2 : 4));
    }
  });
}

}  // namespace

std::vector<std::string> free_dimensions(const Function& function) {
  const Signature signature = signature_of(function);
  std::vector<std::string> names = signature.dimensions;
  for (const Clue& clue : find_clues(signature)) {
    if (clue.tensor < signature.inputs.size()) std::erase(names, signature.dimensions[clue.dimension]);
  }
  return names;
}

std::vector<DimensionValue> infer_dimensions(const Function& function, ArraySpan inputs,
                                             const std::vector<DimensionValue>& dimensions) {
  const Signature signature = signature_of(function);
  std::vector<DimensionValue> named;
  for (const std::int64_t value : infer_dimensions(signature, inputs, dimensions))
    named.push_back({signature.dimensions[named.size()], value});
  return named;
}

std::vector<Array> seeded_inputs(const Function& function, const std::vector<DimensionValue>& dimensions) {
  Signature signature = signature_of(function);
  // With no inputs to look at, this checks the given dimensions and puts them in order.
  const std::vector<Parameter> parameters = std::exchange(signature.inputs, {});
  const std::vector<std::int64_t> values = infer_dimensions(signature, {}, dimensions);
  std::mt19937_64 engine;
  std::vector<Array> inputs;
  for (const Parameter& parameter : parameters) {
    std::vector<std::int64_t> shape;
    for (const Size& size : parameter.shape) {
      const std::optional<std::int64_t> extent = size.evaluate(values);
      if (!extent)
        refuse_call(signature, fmt::format("the extent {} of {} overflows 64 bits", size.text, parameter.name));
      shape.push_back(*extent);
    }
    fill_randomly(inputs.emplace_back(Array::uninitialized(parameter.type, std::move(shape))), engine);
  }
  return inputs;
}

}  // namespace tenloom
