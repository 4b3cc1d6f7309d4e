#include <fmt/format.h>

#include <tenloom/tenloom.hpp>

#include "cli/output.hpp"
#include "cli/requests.hpp"

namespace tenloom::cli {
namespace {

std::string list(const std::vector<TenExpr>& tensors) {
  std::vector<std::string> parts;
  for (const TenExpr& tensor : tensors)
    parts.push_back(fmt::format("{}: {}{}{}", tensor.name(), tensor.is_strided() ? "strided " : "",
                                name_of(tensor.dtype()), to_string(tensor.shape())));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

void perform(const CheckRequest& request) {
  const Module module = load_module(request.file);
  const Program& program = request.function ? module[*request.function] : module.back();
  const Function& function = program.function();
  const CheckReport report = check(program, request.options);
  print(fmt::format("{}({}) -> {}\n{}", function.name(), list(function.inputs()), list(function.outputs()),
                    to_string(report)));
  if (report.verdict() == Verdict::counterexample)
    throw Error(fmt::format("the loops of {} are not safe", function.name()),
                "this is a fault in Tenloom; another schedule may avoid it");
}

}  // namespace tenloom::cli
