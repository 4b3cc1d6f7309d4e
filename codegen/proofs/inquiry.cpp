#include "codegen/proofs/inquiry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <tenloom/runtime/error.hpp>

namespace tenloom::proofs {
namespace {

/// Once the answer is `unknown`, further questions could only find a counterexample. This many open ones end the
/// search.
constexpr int most_doubts = 8;
/// No call takes a named dimension above this.
constexpr std::int64_t largest_size = std::int64_t{1} << 40;

/// "i = 2, j = 0"
std::string describe_iteration(const Step& step, const Valuation& at) {
  std::vector<std::string> parts;
  for (const Step* outer = &step; outer; outer = outer->parent) {
    if (outer->loop) parts.push_back(fmt::format("{} = {}", outer->loop->var.name(), at(outer->loop->var)));
  }
  return fmt::format("{}", fmt::join(parts.rbegin(), parts.rend(), ", "));
}

}  // namespace

Valuation Inquiry::smallest_point(Set set) {
  for (const std::string& name : trace_.program().signature.dimensions) {
    solver().start_question();
    const Index size = trace_(Var::dimension(name));
    // An empty tensor makes a poor example.
    if (const Set full = set & solver().holds(size - 1); !full.is_empty()) set = full;
    std::int64_t most = 1;
    while (most < largest_size && (set & solver().holds(most - size)).is_empty()) most *= 2;
    for (std::int64_t least = most / 2; least < most;) {
      const std::int64_t middle = least + (most - least) / 2;
      if ((set & solver().holds(middle - size)).is_empty())
        least = middle + 1;
      else
        most = middle;
    }
    set = set & solver().equal(size, most);
    if (set.is_empty()) throw Error("it is open only for sizes that are past the limit");
  }
  return set.sample();
}

void Inquiry::doubt(const std::string& reason) {
  ++doubts_;
  answer_.verdict = Verdict::unknown;
  if (std::ranges::count(answer_.notes, reason) == 0) answer_.notes.push_back(reason);
}

void Inquiry::record(const Step& step, const Violation& violation, const Set& where) {
  const Valuation at = smallest_point(where);
  std::vector<DimensionValue> sizes;
  for (const std::string& name : trace_.program().signature.dimensions)
    sizes.push_back({name, at(trace_(Var::dimension(name)))});
  const auto is_input = [&](const Atom& atom) { return theory().is_input(atom); };
  if (!where.is_exact() || std::ranges::count_if(where.atoms(), is_input) > 1) {
    if (answer_.sizes.empty()) answer_.sizes = sizes;
    return doubt(fmt::format("stage {} uses {} by indices that are not affine, or that come from data", step.stage,
                             violation.buffer->name));
  }
  std::vector<std::string> given;
  for (const auto& [name, value] : sizes) given.push_back(fmt::format("{} = {}", name, value));
  const std::string iteration = describe_iteration(step, at);
  const std::string note = fmt::format(
      "{}{}{}{}", given.empty() ? "" : fmt::format("with {}: ", fmt::join(given, ", ")),
      iteration.empty() ? "" : fmt::format("at {}, ", iteration), step.parent ? "stage " + step.stage + " " : "",
      violation.describe(places_.describe(violation.buffer, violation.element, at), at));
  answer_ = {answer_.property,
             Verdict::counterexample,
             {note},
             sizes,
             places_.evaluate(violation.buffer, violation.element, at)};
}

void Inquiry::rule_out(const Step& step, const loops::Buffer& buffer, const std::function<Violation()>& find) {
  if (answer_.verdict == Verdict::counterexample || doubts_ >= most_doubts) return;
  solver().start_question();
  try {
    const Violation violation = find();
    if (const std::optional<Set> where = theory().possible(violation.where)) record(step, violation, *where);
  } catch (const OutOfBudget&) {
    doubt(fmt::format("a question about {} in stage {} took more than {} operations", buffer->name, step.stage,
                      premises_.budget));
  } catch (const Error& error) {
    doubt(fmt::format("a question about {} in stage {} has no answer: {}", buffer->name, step.stage, error.what()));
  }
}

}  // namespace tenloom::proofs
