#include "cli/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <random>
#include <utility>

#include <tenloom/runtime/error.hpp>
#include <tenloom/runtime/npy.hpp>

#include "edsl/graph.hpp"
#include "runtime/arguments.hpp"

namespace tenloom::cli {
namespace {

/// Throws if a dimension has neither a `--dim` nor an input file whose shape could give it.
void require_dimensions(const Invocation& invocation, const Signature& signature) {
  const std::vector<Clue> clues = find_clues(signature);
  std::vector<std::string> missing;
  for (std::size_t dimension = 0; dimension < signature.dimensions.size(); ++dimension) {
    const std::string& name = signature.dimensions[dimension];
    const auto gives_it = [&](const Clue& clue) {
      return clue.dimension == dimension && clue.tensor < signature.inputs.size();
    };
    if (!invocation.random && std::ranges::any_of(clues, gives_it)) continue;
    if (std::ranges::count(invocation.dimensions, name, &DimensionValue::name) == 0) missing.push_back(name);
  }
  if (missing.empty()) return;
  refuse_call(signature, fmt::format("nothing gives a value to {}", fmt::join(missing, ", ")),
              fmt::format("add --dim {}=SIZE", fmt::join(missing, "=SIZE --dim ")));
}

/// Floats are from -1 to 1. Integers are from 0 to 3, so that they are likely to serve as indices. The standard fixes
/// the engine's output but not that of its distributions, so this way the values are the same everywhere.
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

std::vector<Array> random_inputs(const Invocation& invocation, Signature signature) {
  // With no inputs to look at, this checks the given dimensions and puts them in order.
  const std::vector<Parameter> parameters = std::exchange(signature.inputs, {});
  const std::vector<std::int64_t> dimensions = infer_dimensions(signature, {}, invocation.dimensions);
  std::mt19937_64 engine;
  std::vector<Array> inputs;
  for (const Parameter& parameter : parameters) {
    std::vector<std::int64_t> shape;
    for (const Size& size : parameter.shape) {
      const std::optional<std::int64_t> extent = size.evaluate(dimensions);
      if (!extent)
        refuse_call(signature, fmt::format("the extent {} of {} overflows 64 bits", size.text, parameter.name));
      shape.push_back(*extent);
    }
    fill_randomly(inputs.emplace_back(Array::uninitialized(parameter.type, std::move(shape))), engine);
  }
  return inputs;
}

std::vector<Array> load_inputs(const Invocation& invocation, const Signature& signature) {
  std::vector<Array> inputs;
  for (const std::filesystem::path& path : invocation.inputs) inputs.push_back(load_npy(path));
  try {
    infer_dimensions(signature, inputs, invocation.dimensions);
  } catch (const Error& error) {
    if (inputs.size() != signature.inputs.size()) {
      throw Error(error.message(), "name a .npy file for each input, in order, or use --random");
    }
    if (inputs.empty()) throw;
    std::vector<std::string> origins;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      origins.push_back(fmt::format("{} is read from {}", signature.inputs[i].name, invocation.inputs[i].string()));
    throw Error(fmt::format("{}\n  note: {}", error.message(), fmt::join(origins, "; ")), error.help());
  }
  return inputs;
}

}  // namespace

std::vector<Array> gather_inputs(const Invocation& invocation, const Function& function) {
  const Signature signature = signature_of(function);
  require_dimensions(invocation, signature);
  return invocation.random ? random_inputs(invocation, signature) : load_inputs(invocation, signature);
}

}  // namespace tenloom::cli
