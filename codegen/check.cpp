#include <tenloom/codegen/check.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include <tenloom/runtime/error.hpp>

#include "codegen/as_build.hpp"
#include "codegen/proofs/prove.hpp"
#include "edsl/graph.hpp"
#include "schedules/automatic/automatic.hpp"

namespace tenloom {
namespace {

constexpr std::array claims = {
    "every access is in bounds",
    "parallel iterations do not conflict",
    "inputs and constants are never written",
    "nothing is read or returned unwritten",
    "stages that move data follow their definitions",
};
constexpr std::array verdicts = {"proved", "checked at run time", "unknown", "counterexample"};

void check_sizes(const Graph& graph, const std::vector<DimensionValue>& sizes) {
  for (const auto& [name, value] : sizes) {
    if (std::ranges::count(graph.dimensions, Var::dimension(name)) == 0)
      throw Error(fmt::format("{} has no dimension named {}", graph.name, name));
    if (value < 0) throw Error(fmt::format("dimension {} cannot be {}", name, value));
    if (std::ranges::count(sizes, name, &DimensionValue::name) > 1)
      throw Error(fmt::format("dimension {} is given twice", name));
  }
  // Anything at all could be proved of sizes that no call gets past.
  const auto fails = [&](Index choice) {
    for (const auto& [name, value] : sizes) choice = substitute(choice, Var::dimension(name), value);
    return choice.as_constant().value_or(0) < 0;
  };
  for (const SizeCondition& condition : graph.conditions) {
    if (std::ranges::all_of(condition.any_of, fails)) throw Error(condition.message);
  }
}

/// The reads that a call has to check, before it starts or as it runs.
std::vector<std::string> checked_reads(const Graph& graph, const Signature& signature,
                                       const std::vector<DimensionValue>& sizes) {
  const auto is_met = [&](Index choice) {
    for (const auto& [name, value] : sizes) choice = substitute(choice, Var::dimension(name), value);
    return choice.as_constant().value_or(-1) >= 0;
  };
  std::vector<std::string> notes;
  for (const TenExpr& tensor : graph.tensors) {
    const auto* compute = tensor->as<Compute>();
    for (const SizeCondition& condition : compute ? compute->safety.conditions : std::vector<SizeCondition>()) {
      if (std::ranges::none_of(condition.any_of, is_met)) notes.push_back("a call is refused if " + condition.message);
    }
  }
  for (const std::string& fault : signature.faults)
    notes.push_back("a call fails if " + fault.substr(0, fault.rfind(": axis")));
  notes.erase(std::unique(notes.begin(), notes.end()), notes.end());
  return notes;
}

}  // namespace

Verdict CheckReport::verdict() const { return std::ranges::max(answers, {}, &Answer::verdict).verdict; }

CheckReport check(const Program& program, const CheckOptions& options) {
  if (options.operations < 1)
    throw Error(fmt::format("cannot check with a budget of {} operations", options.operations));
  const Graph& graph = program.function().graph();
  check_sizes(graph, options.dimensions);
  const Target& target = target_named(options.compiler.target);
  return loops::as_build(options.compiler, [&] {
    const Schedule schedule = whole_schedule(program, target, options.compiler.strict);
    const proofs::Subject subject = proofs::subject_of(schedule.plan(), target);
    CheckReport report{
        prove(subject, {schedule.function().graph().conditions, options.dimensions, options.operations})};

    Answer& bounds = report.answers[static_cast<int>(Property::bounds)];
    if (bounds.verdict == Verdict::proved) {
      bounds.notes = checked_reads(graph, subject.lowered.signature, options.dimensions);
      if (!bounds.notes.empty()) bounds.verdict = Verdict::checked_at_run_time;
    }
    return report;
  });
}

std::string to_string(const CheckReport& report) {
  std::string text;
  for (const Answer& answer : report.answers) {
    text += fmt::format("{}: {}\n", claims.at(static_cast<int>(answer.property)),
                        verdicts.at(static_cast<int>(answer.verdict)));
    for (const std::string& note : answer.notes) text += fmt::format("  {}\n", note);
  }
  return text;
}

}  // namespace tenloom
