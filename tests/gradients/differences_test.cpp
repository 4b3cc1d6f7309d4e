// Gradients against central differences in f64.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "edsl/graph.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/gradients.hpp"
#include "tests/support/random_programs.hpp"

namespace tenloom::testing {
namespace {

/// Checks the first and second derivatives of the last definition of `text`, and that the first's text reads back.
void check(const std::string& text) {
  INFO(text);
  const Function function = parse(text).back().function();
  std::vector<DimensionValue> sizes;
  for (const std::string& name : function.dimensions()) sizes.push_back({name, 3 + std::ssize(sizes) * 2});
  const std::vector<Array> inputs = inputs_for(function, sizes, 1);
  CHECK(gradient_fault(function, inputs, sizes) == "");
  const Function gradient = gradient_function(function);
  CHECK(gradient_fault(gradient, inputs, sizes) == "");
  CHECK(parse(to_text(gradient)).back().function() == gradient);
}

TEST_CASE("every scalar operation") {
  for (const char* value :
       {"-a + abs(b) * a - b / (a + 3)", "a % (b + 2) + fmod(a * 5, b + 2)", "min(a, b) * max(a, b * b)",
        "sqrt(a + 2) + cbrt(b + 2) + fma(a, b, a)", "exp(a) * exp2(b) + expm1(a * b)",
        "log(a + 2) * log2(b + 2) + log10(a + 3) * log1p(b * b)", "sin(a) * cos(b) + tan(a * b)",
        "asin(a * 0.9) * acos(b * 0.9) + atan(a) + atan2(a, b + 2)", "sinh(a) * cosh(b) + tanh(a * b)",
        "asinh(a) * acosh(b + 3) + atanh(a * 0.9)", "erf(a) * erfc(b) + sigmoid(a * b)", "pow(a + 2, b) + pow(a, 2)",
        "select(a < b, a * a, b) + floor(a * 3) * b"}) {
    check(fmt::format("def f(x: f64[5], y: f64[5]) -> z {{ z[i: 5] = let(a = x[i], b = y[i], {}) }}", value));
  }
}

TEST_CASE("every kind of index") {
  for (const char* stage :
       {"y[i: 4] = x[2 * i + 1, 3] * x[i, i]", "y[i: 12, j: 6] = x[11 - i, 5 - j] * x[i, 0]",
        "y[i: 72] = exp(x[i / 6, i % 6])", "y[i: 8, j: 9] = exp(x[(i * 9 + j) / 6, (i * 9 + j) % 6])",
        "y[i: 30, j: 15] = sin(x[i / 3, j % 6])", "y[i: 5, j: 6] = sin(x[i + j, j])",
        "y[i: 14, j: 6] = sin(x[clamp(i - 1, 0, 11), j])", "y[i: 3, j: 3] = sin(x[i * j, 2 * i + 0])",
        "y[i: 7, j: 6] = sin(x[at[i], j])", "y[i: 12, j: 7] = sin(x[i, at[j]])",
        "y[i: 9] = sum(k: 6, select(i < 7, sin(x[at[i], 2]) * x[i, k], 1))",
        "y[i: 5, j: 2] = sum(r: 3, s: 3, x[2 * i + r, 3 * j + s] * x[r, s])",
        "y[i: 6] = sum(r: 3, select(2 * i + r >= 1, x[2 * i + r - 1, 0], 0) * x[r, 1])",
        "y[i: 3] = sum(r: 3, x[3 * i + 2 * r, 0] * x[r, 1])", "y[i: 4] = sum(r: 2..5, x[r - i + 1, r] * x[i, 0])"}) {
    check(fmt::format("def f(x: f64[12, 6], at: i32[7]) -> y {{ {} }}", stage));
  }
  check("def f(x: f64[n, m]) -> y { y[i: m, j: n] = exp(x[(i * n + j) / m, (i * n + j) % m]) }");
  check("def f(x: f64[2 * n + 3], w: f64[3]) -> y { y[i: n + 1] = sum(r: 3, x[2 * i + r] * w[r]) }");
}

TEST_CASE("every reduction") {
  for (const char* value :
       {"sum(k: m, x[i, k] * x[0, k])", "prod(k: m, x[i, k] + 0.5)", "prod(j: 2, k: 1..m, x[j, k] * x[i, 0])",
        "max(k: m, x[i, k] * x[i, 0])", "min(k: m, sum(j: n, x[j, k] * x[i, k]))",
        "tanh(sum(k: m, x[i, k])) * max(k: m, x[i, k])", "sum(k: m, exp(x[i, k] - max(j: m, x[i, j])))",
        "select(i > 0, sum(k: m, sin(x[i - 1, k])), 1)", "sum(k: n, select(k <= i, sin(x[k, 1]), 0))",
        "sin(x[i, argmax(k: m, x[i, k])])",
        "let(t = reduce(k: m, [x[i, k], 1], [0, f64(1)], [a, b, c, d] -> [a * d + c * b, b * d]), t[0] * t[0])",
        "reduce(k: m, x[i, k], 0, [a, b] -> a + b + a * b)"}) {
    check(fmt::format("def f(x: f64[n, m]) -> y {{ y[i: n] = {} }}", value));
  }
}

TEST_CASE("scatters") {
  for (const char* options : {"", ", combine=add", ", combine=multiply", ", combine=max", ", combine=min"}) {
    check(fmt::format("def f(b: f64[4, 3], at: i32[6], v: f64[6, 3]) -> y {{ y = sin(scatter(b, [at], v{})) }}",
                      options));
    check(fmt::format(
        "def f(b: f64[2, 3], at: i32[6], v: f64[6]) -> y {{ y = sin(scatter(b, [at, 2 - at], v{}, drop=true)) }}",
        options));
  }
}

TEST_CASE("loops and branches") {
  for (const char* reverse : {"false", "true"}) {
    check(fmt::format(R"(def f(h: f64[3], xs: f64[n, 3], u: f64[3, 3]) -> last, all {{
      v = u * u
      last, count, all = scan([p, k, x] -> [next, k + 1, next * p] {{ next = tanh(matmul(p, v) + x * f64(k)) }},
                              carry=[h, 0], over=[xs], reverse={}) }})",
                      reverse));
  }
  check(R"(def f(h: f64[], xs: f64[n, m], w: f64[]) -> last {
    last = scan([p, row] -> [q] { q = scan([a, x] -> [sin(a * w + x) * p], carry=[p], over=[row]) }, carry=[h], over=[xs]) })");
  check("def f(a: f64[2], b: f64[2]) -> p, q, r { p, q, r = scan([x, y] -> [y, x, a], carry=[a * b, b], length=3) }");
  for (const char* selector : {"-1", "1"})
    check(fmt::format(
        "def f(a: f64[2], b: f64[2]) -> y {{ y = choose({}, [[x] -> [sin(x) * b], [x] -> [x * x]], [a]) }}", selector));
}

TEST_CASE("random programs") {
  int checked = 0;
  for (int seed = 0; seed < 120; ++seed) {
    Dice dice(seed);
    const Function function = random_function(dice, f64);
    const std::string text = to_text(function);
    if (text.find("while_loop") != std::string::npos) continue;
    std::vector<DimensionValue> sizes;
    for (const std::string& name : function.dimensions()) sizes.push_back({name, dice.between(0, 6)});
    INFO("seed ", seed, "\n", text);
    // A difference may straddle a corner, but hardly at two random points.
    std::string fault;
    CHECK(error_of([&] {
            fault = gradient_fault(function, inputs_for(function, sizes, 1), sizes);
            if (!fault.empty()) fault = gradient_fault(function, inputs_for(function, sizes, 50), sizes);
          }) == "");
    CHECK(fault == "");
    ++checked;
  }
  CHECK(checked > 100);
}

}  // namespace
}  // namespace tenloom::testing
