#include <doctest/doctest.h>

#include <cmath>

#include "tests/support/harness.hpp"
#include "tests/support/refusals.hpp"

namespace tenloom::testing {
namespace {

using Floats = std::vector<float>;

Floats result_of(const std::string& statements, const Floats& x) {
  const Module module = parse("def f(x: f32[n]) -> d { " + statements + " }");
  const Array result = jit(module.back())(Array::of({std::ssize(x)}, x))[0];
  return {result.values<float>().begin(), result.values<float>().end()};
}

TEST_CASE("ties share the gradient") {
  CHECK(result_of("y[] = max(k: n, x[k]); d = differentiate(y, x)", {3, 1, 3, 3, 3}) ==
        Floats{0.25, 0, 0.25, 0.25, 0.25});
  CHECK(result_of("y[] = sum(k: n, min(x[k], 1)); d = differentiate(y, x)", {0, 1, 2}) == Floats{1, 0.5, 0});
}

TEST_CASE("a product's gradient is right at zeros") {
  CHECK(result_of("y[] = prod(k: n, x[k]); d = differentiate(y, x)", {2, 0, 3}) == Floats{0, 6, 0});
}

TEST_CASE("what is not used adds nothing, across stages too") {
  CHECK(result_of("r = select(x > 0, 2 * sqrt(x), 0); y[] = sum(k: n, r[k]); d = differentiate(y, x)", {-1, 0, 4}) ==
        Floats{0, 0, 0.5});
  CHECK(result_of("r = log(x); y[] = sum(k: 1..n, r[k]); d = differentiate(y, x)", {0, 2}) == Floats{0, 0.5});
  CHECK(std::isnan(result_of("r = sqrt(x); y[] = sum(k: n, r[k]); d = differentiate(y, x)", {-1})[0]));
}

TEST_CASE("stop_gradient, heads, intermediates and Jacobians") {
  CHECK(result_of("d = differentiate(x * stop_gradient(x), x, head=x)", {2, 3}) == Floats{4, 9});
  CHECK(result_of("t = x * 3; y = t * t; a, b = differentiate(y, [t, x], head=x); d = b - a", {1, 2}) ==
        Floats{12, 48});
  CHECK(result_of("y[i: n] = x[i] * x[0]; d = differentiate(y, x)", {2, 3}) == Floats{4, 0, 3, 2});
  CHECK(result_of("y[] = sum(k: n, x[k] * x[k] * x[0]); d = differentiate(differentiate(y, x), x)", {2, 3}) ==
        Floats{12, 6, 6, 4});
  CHECK(result_of("y[] = 1.0; d = differentiate(y, x)", {2, 3}) == Floats{0, 0});
}

TEST_CASE("a def's derivative does not depend on where its arguments come from") {
  const Module module = parse(
      "def g(a: f32[], b: f32[]) -> d { d = differentiate(a * b, a) }\ndef f(x: f32[]) -> p { p = g(x, x) + g(x, x + "
      "1) }");
  CHECK(jit(module.back())(Array::of({}, Floats{3}))[0].values<float>()[0] == 7);
}

TEST_CASE("the gradient by a 16-bit float is added up in f32") {
  CHECK(result_of("h = bf16(x); d = f32(differentiate(sum(f32(pad(h, [1023], [0], mode=edge))), h))", {1, 2}) ==
        Floats{1024, 1});
  CHECK(result_of("h = bf16(x); d = f32(differentiate(sum(f32(scan([i] -> [h * i], over=[ones([1024], bf16)]))), h))",
                  {1}) == Floats{1024});
}

TEST_CASE("a gradient through indices from data fails as the reads would, and touches only what they do") {
  CHECK_REFUSED(result_of("m = reshape(x, [n, 1]); d = differentiate(sum(take(m, i32(x), axis=0)), x)", {0, 7}),
                "out of bounds");
  const Module module = parse(R"(def f(e: f32[n, 64], ts: i32[m]) -> d {
    d = differentiate(sum(scan([h, t] -> [sin(h + take(e, t, axis=0))], carry=[zeros([64])], over=[ts])), e) })");
  CHECK(occurrences(emit_loops(module.back()), "f32[1, n, 64]") == 1);
}

TEST_CASE("the gradients of products and convolutions run on the tile") {
  const auto tiles_in = [](const TenExpr& y, const TenExpr& x, const TenExpr& w) {
    const TenExpr head = placeholder("head", f32, y.shape());
    const std::string loops = emit_loops(Function("f", {x, w, head}, differentiate(y, {x, w}, {.head = head})));
    CHECK(occurrences(loops, "fault") == 0);
    return occurrences(loops, "tile<");
  };
  const TenExpr a = placeholder("a", f32, {dim("n"), 96});
  const TenExpr b = placeholder("b", f32, {96, 64});
  CHECK(tiles_in(matmul(a, b), a, b) == 2);
  const TenExpr images = placeholder("images", f32, {2, 32, 20, 20});
  const TenExpr weights = placeholder("weights", f32, {48, 32, 3, 3});
  for (const int stride : {1, 2})
    CHECK(tiles_in(conv2d_nchw(images, weights, {.stride = stride, .padding = 1}), images, weights) ==
          1 + stride * stride);
}

TEST_CASE("differentiate refuses what has no derivative") {
  const TenExpr x = placeholder("x", f32, {3});
  const TenExpr k = placeholder("k", i32, {3});
  CHECK_REFUSED(differentiate(x * cast(f32, k), k), "cannot differentiate by k: i32[3]");
  CHECK_REFUSED(differentiate(k, x), "cannot differentiate k: i32[3]");
  CHECK_REFUSED(differentiate(x, x, {.head = placeholder("h", f32, {4})}), "with the head h: f32[4]");
  const TenExpr go = placeholder("go", boolean, {});
  const Tensors looped = while_loop({go, x}, [](const Tensors& now) { return Tensors{!now[0], now[1] * 2}; });
  CHECK_REFUSED(differentiate(looped[1], x), "through the while_loop");
}

}  // namespace
}  // namespace tenloom::testing
