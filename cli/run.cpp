#include <fmt/format.h>

#include <tenloom/tenloom.hpp>

#include "cli/format_array.hpp"
#include "cli/inputs.hpp"
#include "cli/output.hpp"
#include "cli/requests.hpp"

namespace tenloom::cli {
namespace {

void check_outputs(const RunRequest& request, const Module& module, const Function& function) {
  if (!request.outputs.empty() && request.outputs.size() != function.outputs().size()) {
    std::vector<std::string> names;
    for (const TenExpr& output : function.outputs()) names.push_back(output.name());
    const auto ending = [](std::size_t count) { return count == 1 ? "" : "s"; };
    const std::size_t files = request.outputs.size();
    throw Error(fmt::format("{} has {} output{} ({}), but -o names {} file{}", function.name(), names.size(),
                            ending(names.size()), fmt::join(names, ", "), files, ending(files)),
                "give -o once for each output, in order, or not at all to print them");
  }
  for (const std::filesystem::path& path : request.outputs) check_destination(path, module);
}

void compare(const Invocation& invocation, const Program& program, ArraySpan inputs) {
  const std::string difference = compare_with_reference(program, inputs, invocation.options, invocation.dimensions);
  if (!difference.empty()) throw Error(difference);
  print(fmt::format("{}: the compiled code and the reference agree\n", program.function().name()));
}

std::vector<Array> call(const Invocation& invocation, const Program& program, ArraySpan inputs) {
  if (invocation.reference) return evaluate(program.function(), inputs, invocation.dimensions);
  return jit(program, invocation.options).run(inputs, {.dimensions = invocation.dimensions});
}

}  // namespace

void perform(const RunRequest& request) {
  const Invocation& invocation = request.invocation;
  const Module module = load_module(invocation.file);
  const Program& program = invocation.program_in(module);
  check_outputs(request, module, program.function());
  const std::vector<Array> inputs = gather_inputs(invocation, program.function());
  if (request.compare) {
    compare(invocation, program, inputs);
    if (request.outputs.empty()) return;
  }

  const std::vector<Array> outputs = call(invocation, program, inputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (request.outputs.empty()) {
      print(fmt::format("{}{}: {}[{}]\n{}\n", i == 0 ? "" : "\n", program.function().outputs()[i].name(),
                        name_of(outputs[i].dtype()), fmt::join(outputs[i].shape(), ", "), format_array(outputs[i])));
    } else {
      save_npy(request.outputs[i], outputs[i]);
    }
  }
}

}  // namespace tenloom::cli
