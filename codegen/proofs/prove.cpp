#include "codegen/proofs/prove.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include <tenloom/runtime/error.hpp>

#include "codegen/passes/passes.hpp"
#include "codegen/proofs/inquiry.hpp"
#include "codegen/proofs/packed_constants.hpp"
#include "runtime/parallel.hpp"

namespace tenloom::proofs {
namespace {

/// In the order of Property.
constexpr std::array inquiries = {inquire_bounds, inquire_conflicts, inquire_inputs, inquire_initialisation,
                                  inquire_movement};

/// One property of one procedure, with those that it invokes.
struct Task {
  Property property;
  const loops::Program* program;
  const loops::Procedure* procedure;
};

Answer inquire(const Task& task, const Premises& premises) {
  const auto unknown = [&](const std::string& reason) {
    return Answer{
        task.property, Verdict::unknown, {fmt::format("following the loops of {} {}", task.procedure->name, reason)}};
  };
  try {
    Trace trace(*task.program, *task.procedure, premises, task.property == Property::movement);
    Inquiry inquiry(trace, task.property, premises);
    inquiries.at(static_cast<int>(task.property))(inquiry);
    return inquiry.answer();
  } catch (const OutOfBudget&) {
    return unknown(fmt::format("took more than {} operations", premises.budget));
  } catch (const Error& error) {
    return unknown(fmt::format("failed: {}", error.what()));
  }
}

/// With the sizes fixed, products and quotients by them are affine, so a doubt may turn into a counterexample.
Answer answer(const Task& task, const Premises& premises) {
  Answer general = inquire(task, premises);
  const std::vector<DimensionValue> suspects =
      general.verdict == Verdict::unknown ? std::exchange(general.sizes, {}) : std::vector<DimensionValue>();
  const bool has_sizes_to_fix = suspects.size() > premises.sizes.size();
  if (!has_sizes_to_fix) return general;
  // The sizes at which the doubt arose; and then unequal ones that are past a scalar, a vector and a tile.
  for (const int added : {0, 2, 18, 130}) {
    Premises fixed{premises.conditions, suspects, premises.budget};
    for (int step = 0; auto& [name, value] : fixed.sizes) {
      if (added > 0 && std::ranges::count(premises.sizes, name, &DimensionValue::name) == 0) value += added + step++;
    }
    if (Answer special = inquire(task, fixed); special.verdict == Verdict::counterexample) return special;
  }
  return general;
}

}  // namespace

Subject subject_of(const Plan& plan, const Target& target) {
  loops::Lowered lowered = loops::lower(plan, target, loops::Intents::stated);
  Subject subject{lowered.program, std::move(lowered.program), std::move(lowered.packed)};
  loops::Stopwatch unread;
  loops::vectorize_stages(subject.vectorised, lowered.facts, loops::Arithmetic::kept, unread);
  return subject;
}

std::vector<Answer> prove(const Subject& subject, const Premises& premises) {
  const loops::Program& lowered = subject.lowered;
  std::vector<Task> tasks;
  std::vector<Answer> answers;
  for (std::size_t property = 0; property < inquiries.size(); ++property) {
    answers.push_back({static_cast<Property>(property)});
    tasks.push_back({answers.back().property, &lowered, &lowered.procedures.back()});
  }
  for (const loops::Procedure& stage : std::span(subject.vectorised.procedures).first(lowered.procedures.size() - 1))
    tasks.push_back({Property::bounds, &subject.vectorised, &stage});

  std::vector<Answer> parts(tasks.size() + subject.packed.size());
  for_each_in_parallel(std::ssize(parts), [&](std::size_t i) {
    parts[i] = i < tasks.size() ? answer(tasks[i], premises) : compare_packed(*subject.packed[i - tasks.size()]);
  });
  for (Answer& part : parts) {
    Answer& whole = answers[static_cast<int>(part.property)];
    if (part.verdict > whole.verdict) {
      whole = std::move(part);
    } else if (part.verdict == Verdict::unknown && whole.verdict == Verdict::unknown) {
      const auto is_new = [&](const std::string& note) { return std::ranges::count(whole.notes, note) == 0; };
      std::ranges::copy_if(part.notes, std::back_inserter(whole.notes), is_new);
    }
  }
  if (answers[static_cast<int>(Property::bounds)].verdict != Verdict::proved) {
    for (Answer& other : answers) {
      if (other.verdict == Verdict::proved) other.notes = {"provided that every access is in bounds"};
    }
  }
  return answers;
}

}  // namespace tenloom::proofs
