// Holds the operators to the values of NumPy and PyTorch, which are in tests/cases/operators.

#include <doctest/doctest.h>

#include <regex>

#include <algorithm>

#include "edsl/graph.hpp"
#include "tests/operators/cases.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/gradients.hpp"
#include "tests/support/harness.hpp"

namespace tenloom::testing {
namespace {

void check_outputs(const OperatorCase& wanted, const std::vector<Array>& got) {
  REQUIRE(got.size() == wanted.outputs.size());
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double tolerance = wanted.family == "movement" ? 0 : got[i].dtype() == f64 ? 1e-13 : 2e-6;
    CHECK_MESSAGE(first_difference(got[i], wanted.outputs[i], tolerance) == "", "output ", i);
  }
}

bool checks_reads_as_it_runs(const Function& function) {
  return std::ranges::any_of(function.graph().tensors, [](const TenExpr& tensor) {
    const auto* compute = tensor->as<Compute>();
    return compute &&
           std::ranges::any_of(compute->safety.speculative, [](const auto& read) { return !read.second.empty(); });
  });
}

/// Indices that come from data must be checked. So must a remainder by a dimension, which may be 0.
bool may_check_reads(const OperatorCase& one, bool is_symbolic) {
  const auto is = [&](const char* prefix) { return one.name.starts_with(prefix); };
  return is("take") || is("one_hot") || is("cross_entropy") || (is_symbolic && (is("pad reflect") || is("pad wrap")));
}

void check_case(const OperatorCase& one, bool is_symbolic) {
  const Function function = parse(is_symbolic ? one.symbolic : one.fixed).back().function();
  CHECK(parse(to_text(function)).back().function() == function);
  CHECK((!checks_reads_as_it_runs(function) || may_check_reads(one, is_symbolic)));
  check_outputs(one, evaluate(function, one.inputs));
  const Harness harness(function);
  check_outputs(one, harness.kernel().run(one.inputs));
  CHECK(harness.fault(one.inputs, 2e-6) == "");
}

TEST_CASE("the operators give the values of NumPy and PyTorch") {
  const std::vector<OperatorCase> cases = load_operator_cases(TENLOOM_CASES "/operators");
  REQUIRE(!cases.empty());
  for (const OperatorCase& one : cases) {
    for (const bool is_symbolic : {false, true}) {
      INFO(one.name, ": ", (is_symbolic ? one.symbolic : one.fixed));
      const std::string error = error_of([&] { check_case(one, is_symbolic); });
      CHECK_MESSAGE(error.empty(), error);
    }
  }
}

TEST_CASE("the operators' gradients match differences") {
  int checked = 0;
  for (OperatorCase one : load_operator_cases(TENLOOM_CASES "/operators")) {
    for (Array& input : one.inputs) {
      if (input.dtype() != f32) continue;
      const std::span<const float> values = input.values<float>();
      input =
          Array::of({input.shape().begin(), input.shape().end()}, std::vector<double>(values.begin(), values.end()));
    }
    // Alternate cases take their symbolic form, which is slower to compile.
    const std::string text = std::regex_replace(checked % 2 == 0 ? one.fixed : one.symbolic, std::regex("f32"), "f64");
    // Far from 0, a small step is lost in rounding.
    if (std::ranges::count(one.inputs, f64, &Array::dtype) == 0 || one.name.ends_with("far from 0")) continue;
    INFO(one.name, ": ", text);
    CHECK(error_of([&] { CHECK(gradient_fault(parse(text).back().function(), one.inputs) == ""); }) == "");
    ++checked;
  }
  CHECK(checked > 100);
}

}  // namespace
}  // namespace tenloom::testing
