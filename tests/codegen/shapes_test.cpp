// Programs of shapes that the automatic schedule treats each in its own way.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "tests/support/harness.hpp"
#include "tests/support/refusals.hpp"

namespace tenloom::testing {
namespace {

Function function_of(const std::string& parameters, const std::string& statements) {
  return parse(fmt::format("def f({}) -> y {{ {} }}", parameters, statements)).back().function();
}

/// Checks a program's results, and whether `routine` is in its loops.
void check_program(const std::string& parameters, const std::string& statements, const std::string& routine = "",
                   const std::vector<DimensionValue>& dimensions = {}) {
  INFO(parameters, ": ", statements);
  const Function f = function_of(parameters, statements);
  CHECK(emit_loops(f).find(routine) != std::string::npos);
  CHECK(Harness(f).fault_at(dimensions) == "");
}

TEST_CASE("windows of any size and order go to the tile, through the packer where it can make them") {
  check_program("a: f32[1, 2, 30, 31], w: f32[9, 2, 23, 23]", "y = conv2d_nchw(a, w, padding=2)", "tile");
  check_program("a: f64[1, 2, 20, 21], w: f64[9, 2, 17, 17]", "y = conv2d_nchw(a, w)", "tile");
  check_program("a: f32[1, 3, 64, 96], w: f32[20, 3, 32, 32]", "y = conv2d_nchw(a, w, stride=32)", "tile");
  check_program("a: f32[1, 1, 2, 1130], w: f32[4, 1, 1, 1100]", "y = conv2d_nchw(a, w)", "tile");
  check_program("a: f32[1, 3, 9, 20], w: f32[8, 3, r, s]", "y = conv2d_nchw(a, w)", "tile", {{"r", 2}, {"s", 3}});
  for (const char* order : {"r: 3, s: 3, c: 6", "c: 6, s: 3, r: 3", "s: 3, c: 6, r: 3"}) {
    check_program("a: f32[6, 12, 20], w: f32[3, 3, 6, 12]",
                  fmt::format("y[o: 12, i: 10, j: 18] = sum({}, a[c, i + r, j + s] * w[r, s, c, o])", order),
                  "pack_patches");
    check_program("a: f32[12, 20, 6], w: f32[3, 3, 6, 32]",
                  fmt::format("p = pad(a, before=[1, 1, 0], after=[1, 1, 0]); y[i: 12, j: 20, o: 32] = sum({}, p[i + "
                              "r, j + s, c] * w[r, s, c, o])",
                              order),
                  "tile");
  }
  check_program("a: f32[1, 6, 9, 20], w: f32[8, 6, 3, 3]",
                "t[n: 1, c: 6, i: 9, j: 20] = a[n, c % 2 * 3 + c / 2, i, j]; y = conv2d_nchw(t, w, padding=1)", "tile");
  check_program("a: f32[1, 6, 9, 20], w: f32[8, 6, 3, 3], keep: bool[8, 9, 20]",
                "y = select(keep, conv2d_nchw(a, w, padding=1), 0)", "pack_patches");
}

TEST_CASE("a product of several factors goes to the tile, and other sums over pairs to registers") {
  const std::string floats = "a: f32[37, 70], b: f32[70, 41], w: f32[70]";
  for (const char* term :
       {"a[i, k] * b[k, j] * 2", "a[i, k] * b[k, j] * w[k]", "w[k] * (b[k, j] * (a[i, k] * a[i, 0]))"}) {
    check_program(floats, fmt::format("y[i: 37, j: 41] = sum(k: 70, {})", term), "tile");
  }
  check_program(floats, "y[i: 37, j: 41] = min(k: 70, a[i, k] + b[k, j])", "unrolled");
  check_program(floats, "y[i: 37, j: 41] = sum(k: 70, select(k <= i, a[i, k] * b[k, j], 0))", "unrolled");
  check_program("a: i32[37, 70], b: i32[70, 41]", "y = matmul(a, b)", "unrolled");
}

TEST_CASE("a repeated reduction gets a stage of its own, with the guard that its reads need") {
  const Function f = function_of("a: f32[5, 40], pick: i32[3]",
                                 "y[i: 3, j: 40] = select(pick[i] >= 0, a[pick[i], j] + sum(k: 40, a[pick[i], k]), 0)");
  CHECK(occurrences(emit_loops(f), "scratch y_inner: f32[3]") == 1);
  CHECK(Harness(f).fault({whole_numbers(f32, {5, 40}, 1), Array::of<int>({3}, {4, -9, 0})}) == "");
  check_program("a: f32[n, 40]", "y[i: n, j: 40] = select(i > 0, a[i, j] + sum(k: 40, a[i - 1, k]), 0)", "y_inner",
                {{"n", 4}});

  const Function empty = function_of("a: f32[n], b: f32[m], pick: i32[n]", "y[i: n] = a[pick[i]] + sum(k: 9, b[k])");
  CHECK(Harness(empty).fault({Array(f32, {0}), Array(f32, {2}), Array(i32, {0})}) == "");
}

TEST_CASE("narrow types are right at borders, in tails and at every stride") {
  for (const char* type : {"u8", "i16", "f32"}) {
    for (const char* statements :
         {"y[i: h, j: w] = max(r: 3, s: 3, a[clamp(i + r - 1, 0, h - 1), clamp(j + s - 1, 0, w - 1)])",
          "p = pad(a, before=[1, 1], after=[1, 1]); y[i: (h + 1) / 2, j: (w + 1) / 2] = max(r: 3, s: 3, p[2 * i + r, 2 "
          "* j + s])",
          "y[i: h, j: w / 4] = a[i, 4 * j] - a[i, 3 * j + 1] + a[i, w - 1 - j]", "y[j: w, i: h] = a[i, j]"}) {
      INFO(type, ": ", statements);
      const Harness harness(function_of(fmt::format("a: {}[h, w]", type), statements),
                            type[0] == 'u' ? Harness::Backends::both : Harness::Backends::llvm);
      for (const int width : {1, 31, 64, 129, 200}) CHECK(harness.fault_at({{"h", 35}, {"w", width}}) == "");
    }
  }
}

TEST_CASE("index arithmetic that stays in range is exact, and a call in which it might not is refused") {
  check_program("", "y[i: 200000] = i * 48271 % 1000003 * 48271 % 1000003 * 48271 % 1000003");
  check_program("", "y[i: 100] = let(m = 2147483647, i * 48271 % m * 48271 % m * 48271 % m * 48271 % m * 48271 % m)");
  check_program("a: i32[1000003]", R"(p[i: 1000003] = a[i * 48271 % 1000003]; q[i: 1000003] = p[i * 48271 % 1000003]
                                      y[i: 1000003] = q[i * 48271 % 1000003])");
  check_program("", "y[i: 100] = (i * 6364136223846793005 + 1442695040888963407) % 1000");
  const Function cubic = function_of("a: f32[n]", "y[i: n] = a[min(i * n * n * n, n - 1)]");
  CHECK(Harness(cubic).fault_at({{"n", 1000}}) == "");
  CHECK_REFUSED(jit(cubic)(Array(f32, {100'000})), "overflow");
}

}  // namespace
}  // namespace tenloom::testing
