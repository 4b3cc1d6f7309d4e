#include "cli/inputs.hpp"

#include <fmt/format.h>

#include <tenloom/edsl/inputs.hpp>
#include <tenloom/runtime/error.hpp>
#include <tenloom/runtime/npy.hpp>

namespace tenloom::cli {
namespace {

/// Throws if a dimension has neither a `--dim` nor an input file whose shape could give it.
void require_dimensions(const Invocation& invocation, const Function& function) {
  std::vector<std::string> missing = invocation.random ? function.dimensions() : free_dimensions(function);
  for (const DimensionValue& given : invocation.dimensions) std::erase(missing, given.name);
  if (missing.empty()) return;
  throw Error(fmt::format("cannot call {}: nothing gives a value to {}", function.name(), fmt::join(missing, ", ")),
              fmt::format("add --dim {}=SIZE", fmt::join(missing, "=SIZE --dim ")));
}

std::vector<Array> load_inputs(const Invocation& invocation, const Function& function) {
  std::vector<Array> inputs;
  for (const std::filesystem::path& path : invocation.inputs) inputs.push_back(load_npy(path));
  try {
    infer_dimensions(function, inputs, invocation.dimensions);
  } catch (const Error& error) {
    if (inputs.size() != function.inputs().size()) {
      throw Error(error.message(), "name a .npy file for each input, in order, or use --random");
    }
    if (inputs.empty()) throw;
    std::vector<std::string> origins;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      origins.push_back(fmt::format("{} is read from {}", function.inputs()[i].name(), invocation.inputs[i].string()));
    throw Error(fmt::format("{}\n  note: {}", error.message(), fmt::join(origins, "; ")), error.help());
  }
  return inputs;
}

}  // namespace

std::vector<Array> gather_inputs(const Invocation& invocation, const Function& function) {
  require_dimensions(invocation, function);
  return invocation.random ? seeded_inputs(function, invocation.dimensions) : load_inputs(invocation, function);
}

}  // namespace tenloom::cli
