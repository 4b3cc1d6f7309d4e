#include "tests/support/trials.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"
#include "schedules/rewrite.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/random_programs.hpp"

namespace tenloom::testing {
namespace {

std::string describe(const std::vector<DimensionValue>& sizes) {
  std::string text;
  for (const auto& [name, value] : sizes) text += fmt::format(" --dim {}={}", name, value);
  return text;
}

/// Each function that is `function` with one output only, or with one operation replaced by an operand or a constant.
std::vector<Function> simpler_functions(const Function& function) {
  std::vector<Function> simpler;
  const auto add = [&](const auto& make) { error_of([&] { simpler.push_back(make()); }); };
  const std::vector<Definition> stages = definitions_of(function);
  for (const Definition& stage : stages)
    add([&] { return Function(function.name(), function.inputs(), {stage.tensor}); });
  for (std::size_t input = 0; input < function.inputs().size(); ++input) {
    std::vector<TenExpr> others = function.inputs();
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(input));
    add([&] { return Function(function.name(), others, function.outputs()); });
  }
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    const std::vector<Expr> parts = post_order(stages[stage].bodies, [](const Expr& expr) { return !expr->index; });
    for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
      if ((*part)->operands.empty() || (*part)->as<node::Reduce>()) continue;
      std::vector<Expr> stand_ins = {settle(1, part->dtype())};
      if ((*part)->as<node::Operation>())
        std::ranges::copy_if((*part)->operands, std::back_inserter(stand_ins),
                             [&](const Expr& operand) { return operand.dtype() == part->dtype(); });
      for (const Expr& stand_in : stand_ins) {
        std::vector<Definition> changed = stages;
        changed[stage].bodies = transform(stages[stage].bodies, [&](const Expr& expr, std::vector<Expr> operands) {
          return expr.same_as(*part) ? stand_in : with_operands(expr, std::move(operands));
        });
        add([&] { return rebuild(function, changed, [](const TenExpr&, const TenExpr& same) { return same; }); });
      }
    }
  }
  return simpler;
}

std::vector<Trial> simpler_trials(const Trial& trial) {
  std::vector<Trial> simpler;
  for (std::size_t run = 0; run < trial.sizes.size() && trial.sizes.size() > 1; ++run)
    simpler.emplace_back(trial).sizes = {trial.sizes[run]};
  for (std::size_t at = trial.schedule.rfind("\n  "); at != std::string::npos && at > 0;
       at = trial.schedule.rfind("\n  ", at - 1)) {
    simpler.emplace_back(trial).schedule.erase(at, trial.schedule.find('\n', at + 1) - at);
  }
  for (const Function& function : simpler_functions(parse(trial.function).back().function())) {
    if (std::string text = tenloom::to_text(function); text.size() < trial.function.size())
      simpler.emplace_back(trial).function = std::move(text);
  }
  for (std::size_t size = 0; size < trial.sizes[0].size(); ++size) {
    const std::int64_t value = trial.sizes[0][size].value;
    for (const std::int64_t less : {value / 2, value - 1}) {
      if (value > 0) simpler.emplace_back(trial).sizes[0][size].value = less;
    }
  }
  return simpler;
}

}  // namespace

Trial make_trial(std::uint64_t seed, int cpp_every) {
  Dice dice(seed);
  const Function function = random_function(dice);
  Trial trial{.function = tenloom::to_text(function),
              .target = dice.one_in(4) ? dice.pick(runnable_targets()) : "native",
              .both_backends = dice.one_in(cpp_every),
              .is_checked = seed % 3 == 0};
  if (!dice.one_in(5)) trial.schedule = tenloom::to_text(random_schedule(function, dice)).substr(trial.function.size());
  for (int runs = function.dimensions().empty() ? 1 : 3; runs > 0; --runs) {
    trial.sizes.emplace_back();
    for (const std::string& name : function.dimensions())
      trial.sizes.back().push_back({name, dice.one_in(4) ? dice.between(0, 2) : dice.between(3, 35)});
  }
  return trial;
}

Judgement judge(const Trial& trial) {
  Judgement judgement;
  const std::string error = error_of([&] {
    const Program program = parse(trial.function + trial.schedule).back();
    const Function& function = program.function();
    if (parse(tenloom::to_text(function)).back().function() != function)
      judgement.fault = "its text reads back differently";
    if (trial.is_checked) {
      const CheckReport report = check(program, {.compiler = {.target = trial.target}});
      judgement.is_proved = report.verdict() < Verdict::unknown;
      if (report.verdict() == Verdict::counterexample) judgement.fault = to_string(report);
    }
    const auto backends = trial.both_backends ? Harness::Backends::both : Harness::Backends::llvm;
    const Harness harness = program.schedule() ? Harness(*program.schedule(), backends, trial.target)
                                               : Harness(function, backends, trial.target);
    for (std::vector<DimensionValue> sizes : trial.sizes) {
      std::erase_if(sizes, [names = function.dimensions()](const DimensionValue& size) {
        return std::ranges::count(names, size.name) == 0;
      });
      std::vector<Array> inputs;
      for (const TenExpr& input : function.inputs())
        inputs.push_back(whole_numbers(input.dtype(), shape_at(input, sizes), inputs.size()));
      // Zeros of either sign count as equal, since a sum's order may change.
      if (const std::string fault = harness.fault(inputs, 1e-300, sizes); !fault.empty())
        judgement.fault = fault + describe(sizes);
    }
  });
  // Whether the tile fits depends on strides, which only lowering knows. The automatic schedule has no such excuse.
  if (error.starts_with("text:") && error.find("cannot tensorize") != std::string::npos) return {.accepted = false};
  return error.empty() ? judgement : Judgement{.fault = error};
}

Trial shrink(Trial trial, const std::function<bool(const Trial&)>& fails) {
  while (true) {
    const std::vector<Trial> candidates = simpler_trials(trial);
    const auto failing = std::ranges::find_if(candidates, [&](const Trial& candidate) {
      return error_of([&] { parse(candidate.function + candidate.schedule); }).empty() && fails(candidate);
    });
    if (failing == candidates.end()) return trial;
    trial = *failing;
  }
}

std::string to_text(const Trial& trial) {
  std::string text;
  for (const std::vector<DimensionValue>& sizes : trial.sizes) {
    text += fmt::format("# tenloom run THIS_FILE --random --compare --target {}{}\n", trial.target, describe(sizes));
  }
  return text + trial.function + trial.schedule;
}

}  // namespace tenloom::testing
