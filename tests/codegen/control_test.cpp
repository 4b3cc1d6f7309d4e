#include <doctest/doctest.h>

#include "tests/support/harness.hpp"
#include "tests/support/refusals.hpp"

namespace tenloom::testing {
namespace {

using Numbers = std::vector<std::int64_t>;
using Results = std::vector<Numbers>;

/// The outputs for one vector, once the reference and both back ends are seen to agree on them.
Results results_of(const std::string& rest, const Numbers& x) {
  const Program program = parse("def f(x: i64[n]) -> " + rest).back();
  const std::vector<Array> inputs = {Array::of({std::ssize(x)}, x)};
  CHECK(parse(to_text(program.function())).back().function() == program.function());
  CHECK(Harness(program.function(), Harness::Backends::both).fault(inputs) == "");
  Results results;
  for (const Array& output : jit(program).run(inputs))
    results.emplace_back(output.values<std::int64_t>().begin(), output.values<std::int64_t>().end());
  return results;
}

const std::string recurrence = R"(
  def cell(h: f32[64], x: f32[64], u: f32[64, 64]) -> next, seen { next = matmul(h, u) * 0.125 + x; seen = next }
  def rnn(h0: f32[64], xs: f32[steps, 64], u: f32[64, 64]) -> last, all {
    last, all = scan(cell, carry=[h0], over=[xs], with=[u])
  })";

TEST_CASE("a scan has any number of carries, sequences and outputs") {
  const std::string digits =
      "a, b, c { a, b, c = scan([p, q, i, j] -> [q, p * 10 + i, j - p], carry=[1, 2], over=[x, x * x]";
  CHECK(results_of(digits + ") }", {3, 4, 5}) == Results{{24}, {135}, {8, 14, 12}});
  CHECK(results_of(digits + ", reverse=true) }", {3, 4, 5}) == Results{{24}, {153}, {-6, 14, 24}});
  CHECK(results_of(digits + ") }", {}) == Results{{1}, {2}, {}});
  CHECK(results_of("y { y = scan([p] -> [p * 2], carry=[x], length=n) }", {1, 2, 3}) == Results{{8, 16, 24}});
  CHECK(results_of("y { y = scan([i] -> [scan([p, j] -> [p + i * j], carry=[0], over=[x])], over=[x]) }", {1, 2}) ==
        Results{{3, 6}});
}

TEST_CASE("a while loop and a choice run only what they must") {
  const std::string collatz = R"(steps { start[] = x[0]
    go, end, steps = while_loop([g, v, k] -> [next != 1, next, k + 1] { next = select(v % 2 == 0, v / 2, 3 * v + 1) },
                                carry=[start != 1, start, 0]) })";
  CHECK(results_of(collatz, {27}) == Results{{111}});
  CHECK(results_of(collatz, {1}) == Results{{0}});
  const std::string look_up = "y { s[] = x[0]; y = choose(s, [[v] -> [v], [v] -> [t] { t[i: n] = v[v[i]] }], [x]) }";
  CHECK(results_of(look_up, {-5, 99}) == Results{{-5, 99}});
  CHECK(results_of(look_up, {2, 0, 1}) == Results{{1, 2, 0}});
  CHECK(results_of("y { y = choose(n > 0, [[v] -> [-1], [v] -> [t] { t[] = v[0] }], [x]) }", {}) == Results{{-1}});
}

TEST_CASE("a scatter takes its values in order") {
  const std::string start = "y { base[i: 3] = 2; v[i: n] = i + 10; y = scatter(base, [x], v";
  CHECK(results_of(start + ") }", {2, 0, 2}) == Results{{11, 2, 12}});
  CHECK(results_of(start + ", combine=multiply, drop=true) }", {2, -1, 2, 3}) == Results{{2, 2, 240}});
  const Program strict = parse("def f(x: i64[n]) -> " + start + ") }").back();
  const Array stray = Array::of({2}, Numbers{0, 3});
  CHECK_REFUSED(jit(strict)(stray), "y scatters out of bounds: axis 0 has extent 3, and the index reaches 3");
  CHECK_REFUSED(evaluate(strict.function(), {stray}),
                "y scatters out of bounds: axis 0 has extent 3, and the index reaches 3");

  const Program rows =
      parse("def f(b: f32[37, 100], at: u8[3000], v: f32[3000, 100]) -> y { y = scatter_add(b, at % 37, v) }").back();
  CHECK(occurrences(emit_loops(rows), "parallel") > 0);
  CHECK(Harness(rows.function(), Harness::Backends::both).fault_at() == "");
}

TEST_CASE("a carry that is scattered into changes in place, after whatever reads it") {
  const std::string shift =
      "y, z { y, z = scan([c, i] -> [scatter(c, [i], v), sum(c)] { v[] = c[n - 1 - i[]] + 1 }, carry=[x], "
      "over=[arange(n)]) }";
  CHECK(results_of(shift, {1, 5, 9}) == Results{{10, 6, 11}, {15, 24, 25}});
  const Program program =
      parse("def f(x: f32[n]) -> y { y = scan([c, i, v] -> [scatter(c, [i], v)], carry=[x], over=[arange(n), x]) }")
          .back();
  CHECK(occurrences(emit_loops(program), "f32[1, n]") == 1);
}

TEST_CASE("a step of a scan neither copies nor allocates") {
  const Program program = parse(recurrence).back();
  CHECK(Harness(program.function(), Harness::Backends::both).fault_at({{"steps", 2}}) == "");
  // One loop nest sets the carry, one takes a step, and one hands the carry over.
  const std::string loops = emit_loops(program);
  CHECK(occurrences(loops, "vector for") == 5);
  const Kernel kernel = jit(program);
  const auto scratch_for = [&](std::int64_t steps) {
    return kernel.scratch_bytes({Array(f32, {64}), Array(f32, {steps, 64}), Array(f32, {64, 64})});
  };
  CHECK(scratch_for(1000) == scratch_for(1));
}

TEST_CASE("the stages of a body take a schedule") {
  const Program program =
      parse(recurrence + "schedule rnn { matmul.compute_at(next, i); multiply.compute_inline(); next.parallel(i) }")
          .back();
  CHECK(Harness(*program.schedule()).fault_at({{"steps", 2}}) == "");
  CHECK_REFUSED(parse(recurrence + "schedule rnn { next.compute_inline() }"), "takes all of it");
  CHECK_REFUSED(parse(recurrence + "schedule rnn { all.compute_root() }"), "whose order is fixed");
}

TEST_CASE("a running sum takes one pass") {
  const std::string sums = "def f(x: f32[n, m]) -> y { y[i: n, j: m] = sum(k: m, select(k <= j, x[i, k], 0)) }";
  const Array ones = Array::of({1, 3'000'000}, std::vector<float>(3'000'000, 0.1F));
  CHECK(jit(parse(sums).back())(ones)[0].values<float>().back() == doctest::Approx(300'000).epsilon(1e-6));
  CHECK_REFUSED(parse(sums + "schedule f { y.accumulate(i) }"), "not one over the terms up to i");
  CHECK_REFUSED(jit(parse(sums + "schedule f { y.accumulate(j); y.split(k, 4); y.reorder(ki, ko) }").back()),
                "out of order");
}

TEST_CASE("loops, branches and scatters refuse what does not fit") {
  const auto define = [](const std::string& value) {
    return parse("def f(x: f32[n, 3], k: i32[4]) -> y { y = " + value + " }");
  };
  CHECK_REFUSED(define("scan([h, r] -> [r], carry=[x], over=[x])"),
                "carry 0 of scan starts as x: f32[n, 3], but its body gives r: f32[3]");
  CHECK_REFUSED(define("scan([a, b] -> [a], over=[x, k])"), "scan takes n steps, but is given the sequence k: i32[4]");
  CHECK_REFUSED(define("scan([h] -> [h], carry=[x])"), "needs a sequence or a length");
  CHECK_REFUSED(define("scan([h] -> [h], carry=[x], over=[k])"), "needs 2 names");
  CHECK_REFUSED(define("while_loop([h] -> [h], carry=[x])"), "must be a scalar bool");
  CHECK_REFUSED(define("choose(1, [[a] -> [a], [a] -> [k]], [x])"),
                "branch 0 of choose gives a: f32[n, 3] where branch 1 gives k: i32[4]");
  CHECK_REFUSED(define("scatter_add(x, k, x)"),
                "scatter_add of x: f32[n, 3] into x: f32[n, 3]: the values must have shape [4, 3]");

  const TenExpr x = placeholder("x", f32, {4});
  Tensors leaked;
  scan({}, {x}, [&](const Tensors&, const Tensors& items) { return Scanned{{}, leaked = {items[0] * 2}}; });
  CHECK_REFUSED(Function("f", {x}, leaked), "exists only inside a loop");
}

}  // namespace
}  // namespace tenloom::testing
