#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "edsl/graph.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/scheduling.hpp"

namespace tenloom::testing {
namespace {

bool uses_winograd(const Function& function, const Options& options = {}) {
  return occurrences(steps_of(function, options), "_products[") > 0;
}

Function layer(const ShapeExpr& image, const Array& weights, std::int64_t padding = 1) {
  const TenExpr x = placeholder("x", weights.dtype(), image);
  return {"layer", {x}, {relu(conv2d_nchw(x, constant("w", weights), {.padding = padding}))}};
}

TEST_CASE("Winograd's convolution is right for sizes on and off its tiles, on every target") {
  struct Case {
    std::int64_t batch, channels, features, height, width, padding;
  };
  for (const auto& [batch, channels, features, height, width, padding] :
       {Case{1, 32, 32, 16, 16, 1}, Case{2, 37, 45, 13, 19, 1}, Case{3, 24, 70, 11, 10, 0}, Case{1, 600, 64, 16, 16, 1},
        Case{1, 40, 33, 9, 30, 3}}) {
    const Function function =
        layer({batch, channels, height, width}, random_values(f32, {features, channels, 3, 3}, 0), padding);
    for (const std::string& target : runnable_targets()) {
      INFO(channels, " channels on ", target);
      CHECK(uses_winograd(function, {.target = target}));
      CHECK(automatic_fault(function, {}, channels == 37 ? both : Harness::Backends::llvm, target) == "");
    }
  }
}

TEST_CASE("Winograd's convolution takes any layout, weights from the call, gradients and symbolic sizes") {
  for (const char* text : {
           "def f(x: f32[2, 32, 21, 22], w: f32[40, 32, 3, 3], r: f32[2, 40, 21, 22]) -> y { y = conv2d_nchw(x, w, "
           "padding=1) + r }",
           "def f(x: f64[1, 24, 23, 32], w: f64[3, 3, 32, 35]) -> y { y = tanh(conv2d_nhwc(x, w, padding=1)) }",
           "def f(x: f32[2, 32, 20, 20], w: f32[48, 32, 3, 3], h: f32[2, 48, 20, 20]) -> g {"
           "  g = differentiate(conv2d_nchw(x, w, padding=1), x, head=h) }",
           "def f(x: f32[32, 30, 30], w: f32[32, 32, 3, 3]) -> y {"
           "  y[k: 32, i: 30, j: 30] = sum(c: 32, r: 3, s: 3, w[k, c, r, s] * x[c, clamp(i + r - 1, 0, 29), clamp(j + "
           "s - 1, 0, 29)]) }",
       }) {
    INFO(text);
    CHECK(uses_winograd(function_of(text)));
    CHECK(automatic_fault(function_of(text)) == "");
  }
  const Function open = layer({dim("n"), 32, dim("h"), dim("w")}, random_values(f32, {32, 32, 3, 3}, 0));
  CHECK(uses_winograd(open));
  const Harness harness(open);
  for (const auto& [n, h, w] : {std::array{1, 1, 1}, std::array{0, 4, 4}, std::array{2, 0, 5}, std::array{3, 9, 22}}) {
    const std::vector<DimensionValue> sizes = {{"n", n}, {"h", h}, {"w", w}};
    CHECK(harness.fault(random_inputs(open, sizes), 1e-5) == "");
  }
}

TEST_CASE("strict, few channels and integers keep the direct sum") {
  const Function wide = layer({1, 32, 16, 16}, whole_numbers(f32, {32, 32, 3, 3}, 0));
  CHECK(!uses_winograd(wide, {.strict = true}));
  const Array x = whole_numbers(f32, {1, 32, 16, 16}, 1);
  CHECK(first_difference(jit(wide, {.strict = true})(x)[0], evaluate(wide, {x})[0]) == "");
  CHECK(!uses_winograd(layer({1, 15, 32, 32}, whole_numbers(f32, {64, 15, 3, 3}, 0))));
  CHECK(!uses_winograd(layer({1, 32, 32, 32}, whole_numbers(i8, {32, 32, 3, 3}, 0))));
}

Array absolute(const Array& values) {
  const TenExpr x = placeholder("x", f32, std::vector<DimExpr>(values.shape().begin(), values.shape().end()));
  return evaluate(Function("absolute", {x}, {abs(x)}), {values})[0];
}

TEST_CASE("Winograd's error stays under 1e-5 of the sum of absolute values") {
  for (const std::int64_t channels : {16, 128, 1024}) {
    const Array weights = random_values(f32, {64, channels, 3, 3}, 1);
    const Array image = random_values(f32, {1, channels, 16, 16}, 2);
    const Array bound = evaluate(layer({1, channels, 16, 16}, absolute(weights)), {absolute(image)})[0];
    for (const auto& [x, w] : {std::pair(image, weights), std::pair(absolute(image), absolute(weights))}) {
      const Function function = layer({1, channels, 16, 16}, w);
      REQUIRE(uses_winograd(function));
      const Array got = jit(function)(x)[0];
      const Array expected = evaluate(function, {x})[0];
      double worst = 0;
      for (std::int64_t i = 0; i < got.size(); ++i) {
        worst = std::max<double>(
            worst, std::abs(got.values<float>()[i] - expected.values<float>()[i]) / bound.values<float>()[i]);
      }
      INFO(channels, " channels");
      CHECK(worst < 1e-5);
    }
  }
}

TEST_CASE("what is not finite reaches just the results that the definition says, before the epilogue") {
  const Array weights = random_values(f32, {32, 32, 3, 3}, 1);
  for (const float odd : {HUGE_VALF, -HUGE_VALF, NAN, 3e38F}) {
    const Array x = random_values(f32, {1, 32, 17, 18}, 2);
    x.mutable_values<float>()[5 * 18 + 6] = odd;
    x.mutable_values<float>().back() = odd;
    INFO(odd);
    CHECK(Harness(layer({1, 32, 17, 18}, weights), odd > 0 ? both : Harness::Backends::llvm).fault({x}, 1e-5) == "");
  }
  weights.mutable_values<float>()[40] = HUGE_VALF;
  CHECK(Harness(layer({1, 32, 17, 18}, weights)).fault({random_values(f32, {1, 32, 17, 18}, 3)}, 1e-5) == "");
}

/// Layers of every kind, on seeded weights.
class RandomNetwork {
 public:
  explicit RandomNetwork(int seed) : dice_(seed) {}

  Function make(const DimExpr& batch) {
    const TenExpr image = placeholder("image", f32, {batch, pick({3, 16}), pick({12, 17, 24}), pick({9, 16, 21})});
    TenExpr x = convolve(image, features(), 3);
    std::vector<TenExpr> outputs;
    for (int step = 0; step < 5; ++step) {
      x = next(x);
      if (pick({0, 0, 0, 0, 1}) == 1) outputs.push_back(x * 2);
    }
    outputs.push_back(pick({0, 1}) == 0 ? convolve(x, features(), 1) : mean(x, {.axis = {2, 3}}));
    return {"network", {image}, outputs};
  }

 private:
  std::int64_t pick(std::initializer_list<std::int64_t> choices) { return choices.begin()[dice_() % choices.size()]; }
  std::int64_t features() { return pick({5, 16, 24, 32, 43}); }
  TenExpr weights(std::vector<std::int64_t> shape) {
    return constant("w", random_values(f32, std::move(shape), dice_()));
  }

  TenExpr convolve(const TenExpr& x, std::int64_t out, std::int64_t window, std::int64_t stride = 1,
                   std::int64_t groups = 1) {
    const std::int64_t in = *x.shape()[1].as_constant() / groups;
    const TenExpr sums =
        conv2d_nchw(x, weights({out, in, window, window}), {.stride = stride, .padding = window / 2, .groups = groups});
    return sums / std::sqrt(static_cast<double>(in * window * window)) + weights({out, 1, 1});
  }

  TenExpr next(const TenExpr& x) {
    const std::int64_t channels = *x.shape()[1].as_constant();
    switch (dice_() % 9) {
      case 0: return relu(convolve(x, channels, 3) + x);
      case 1: return silu(convolve(x, features(), 1));
      case 2: return relu(convolve(x, features(), pick({1, 3, 5}), 2));
      case 3: return convolve(x, channels, 3, 1, channels);
      case 4: return max_pool2d(x, {.window = 3, .stride = 1, .padding = 1});
      case 5: return concatenate({x, relu(convolve(x, features(), 3)), convolve(x, features(), 1)}, 1);
      case 6: return resize(x, {x.shape()[2] * 2, x.shape()[3] * 2});
      case 7: return softmax(x, 1);
      default: return channels % 4 == 0 ? convolve(x, 32, 3, 1, 4) : x * mean(x, {.axis = {2, 3}, .keepdims = true});
    }
  }

  std::mt19937 dice_;
};

TEST_CASE("random networks are right") {
  for (int seed = 0; seed < 24; ++seed) {
    INFO("seed ", seed);
    if (seed % 8 == 0)
      CHECK(automatic_fault(RandomNetwork(seed).make(dim("n")), {{"n", 2}}) == "");
    else
      CHECK(automatic_fault(RandomNetwork(seed).make(1 + seed % 2), {}, seed == 1 ? both : Harness::Backends::llvm) ==
            "");
  }
}

TEST_CASE("layers pass their channels last, and pack nothing between them") {
  const TenExpr x = placeholder("x", f32, {1, 32, 20, 20});
  TenExpr y = x;
  for (int i = 0; i < 4; ++i) y = relu(conv2d_nchw(y, constant("w", random_values(f32, {32, 32, 1, 1}, i))));
  const Function turned = auto_schedule(Function("f", {x}, {y})).function();
  CHECK(std::ranges::count(turned.graph().tensors, ShapeExpr{1, 20, 20, 32}, &TenExpr::shape) == 3);
  // Only the first and the last layer pack their image.
  CHECK(occurrences(emit_loops(Function("f", {x}, {y})), "scratch relu_packed") <= 1);
}

TEST_CASE("the gradient of a filter is a product for each tap, in any layout") {
  for (const char* layer :
       {"x: f32[2, 20, 13, 12], w: f32[24, 20, 3, 3]) -> g { y = conv2d_nchw(x, w, padding=1, stride=2)",
        "x: f32[1, 9, 11, 33], w: f32[3, 5, 33, 17]) -> g { y = conv2d_nhwc(x, w, padding=[0, 2])",
        "x: f64[n, 16, h, 7], w: f64[8, 16, 2, 3]) -> g { y = conv2d_nchw(x, w, padding=1)",
        "x: f32[2, 16, 9, 9], w: f32[8, 16, 3, 3]) -> g { y = conv2d_nchw(x, flip(w, axis=[2, 3]))"}) {
    const Function function = function_of(std::string("def f(") + layer + "; g = w - differentiate(y, w, head=y) }");
    INFO(std::string(layer));
    CHECK(occurrences(steps_of(function), "_taps.tensorize") +
              occurrences(steps_of(function), "_taps_blocks.tensorize") ==
          1);
    const std::vector<DimensionValue> sizes = {{"n", 3}, {"h", 5}};
    CHECK(automatic_fault(function, function.dimensions().empty() ? std::vector<DimensionValue>() : sizes) == "");
  }
}

TEST_CASE("a batch norm is folded into the weights, unless strict or out of range") {
  const TenExpr x = placeholder("x", f32, {2, 8, 9, 10});
  const auto values = [](const char* name, int seed) { return constant(name, random_values(f32, {20}, seed)); };
  const auto normed = [&](const TenExpr& gain) {
    const TenExpr sums = conv2d_nchw(x, constant("w", random_values(f32, {20, 8, 3, 3}, 0)));
    return Function("f", {x},
                    {relu(batch_norm(sums, {values("mean", 1), abs(values("var", 2)), gain, values("bias", 3)}))});
  };
  const Function usual = normed(values("gain", 4));
  CHECK(automatic_fault(usual) == "");
  CHECK(occurrences(steps_of(usual), "_shift[") == 1);
  CHECK(occurrences(steps_of(usual, {.strict = true}), "_shift[") == 0);
  const Function huge = normed(values("gain", 4) * 1e30);
  CHECK(automatic_fault(huge) == "");
  CHECK(occurrences(steps_of(huge), "_shift[") == 0);
}

TEST_CASE("scales are not folded where a select guards them, or where a weight would overflow") {
  const TenExpr x = placeholder("x", f32, {30, 40});
  const Axis k = reduce_axis("k", 40);
  const auto scaled = [&](const Array& weights, const Array& gains) {
    const TenExpr w = constant("w", weights);
    const TenExpr gain = constant("gain", gains);
    return Function("f", {x}, {compute("y", {30, 20}, [&](const Expr& i, const Expr& o) {
                      const Expr value = sum(x(i, k) * w(o, k), {k}) * gain(o);
                      return gains.size() < 20 ? select(o < gains.size(), value, 0) : value;
                    })});
  };
  CHECK(automatic_fault(scaled(random_values(f32, {20, 40}, 0), random_values(f32, {16}, 1))) == "");

  const auto filled = [](const std::vector<std::int64_t>& shape, float value) {
    const Array array(f32, shape);
    std::ranges::fill(array.mutable_values<float>(), value);
    return array;
  };
  const Array y = jit(scaled(filled({20, 40}, 0x1p120F), filled({20}, 0x1p15F)))(filled({30, 40}, 0x1p-100F))[0];
  CHECK(y.values<float>()[0] == 40 * 0x1p35F);
}

TEST_CASE("products of narrow integers are exact on the tile, at the ends of their ranges too") {
  for (const char* text : {
           "def f(a: i8[37, 101], b: i8[101, 45]) -> y { y = matmul(a, b) }",
           "def f(a: u8[2, 19, 1100], b: i8[33, 1100]) -> y { y = dense(a, b) >> 3 }",
           "def f(a: i16[20, 64], b: i16[64, 20]) -> y { y = matmul(a, b) }",
           "def f(x: u8[2, 5, 12, 13], w: i8[18, 5, 3, 3]) -> y { y = conv2d_nchw(x, w, padding=1, stride=2) }",
           "def f(x: i8[1, 9, 9, 8], w: i8[3, 3, 8, 20]) -> y { y = conv2d_nhwc(x, w, padding=1) }",
           "def f(a: u8[n, k], b: u8[k, m]) -> y { y = matmul(a, b) }",
       }) {
    const Function function = function_of(text);
    const std::vector<DimensionValue> all = {{"n", 7}, {"k", 33}, {"m", 18}};
    const std::vector<DimensionValue> sizes(all.begin(), all.begin() + std::ssize(function.dimensions()));
    for (const std::string& target : runnable_targets()) {
      INFO(text, " on ", target);
      CHECK(occurrences(emit_loops(function, {.target = target}), "tile<i32>") > 0);
      CHECK(automatic_fault(function, sizes, text[7] == ':' && !sizes.empty() ? both : Harness::Backends::llvm,
                            target) == "");
    }
  }
  const TenExpr a = placeholder("a", i16, {8, 5});
  const Array least = Array::of({8, 5}, std::vector<std::int16_t>(40, INT16_MIN));
  CHECK(Harness(Function("f", {a}, {dense(a, constant("w", least))})).fault({least}) == "");
  const TenExpr x = placeholder("x", u8, {1, 7, 9, 9});
  CHECK(automatic_fault(Function("f", {x}, {conv2d_nchw(x, constant("w", random_values(i8, {20, 7, 3, 3}, 0)))})) ==
        "");
}

TEST_CASE("16-bit weights stay 16 bits until a task packs them") {
  for (const DType type : {f16, bf16}) {
    const TenExpr x = placeholder("x", f32, {9, 700});
    const Function function("f", {x}, {dense(x, cast(f32, constant("w", random_values(type, {1000, 700}, 0))))});
    CHECK(automatic_fault(function) == "");
    CHECK(jit(function, {.threads = 1}).scratch_bytes(random_inputs(function)) < 700 * 1000);
    CHECK(occurrences(steps_of(function), "w_narrow.transform_layout") == 1);
  }
}

TEST_CASE("skinny and tiny products are right") {
  for (const char* text : {
           "def f(a: f32[3, 1100], b: f32[1100, 530]) -> y { y = relu(matmul(a, b)) }",
           "def f(a: f32[3, 1300], b: f32[1300, 1700]) -> y { y = matmul(a, b) }",
           "def f(a: f32[11, 1300], b: f32[1300, 1700]) -> y { y = matmul(a, b) }",
           "def f(a: f32[1000, 3, 3], b: f32[1000, 3, 3]) -> y { y = matmul(a, b) }",
           "def f(a: f64[1000, 4, 2], b: f64[2, 4]) -> y { y = matmul(a, b) }",
           "def f(a: f32[700, 600], b: f32[600, 3]) -> y { y = matmul(a, b) }",
       }) {
    INFO(text);
    CHECK(automatic_fault(function_of(text)) == "");
  }
  for (const std::int64_t rows : {2, 13, 101}) {
    const TenExpr x = placeholder("x", f32, {rows, 777});
    CHECK(automatic_fault(Function("f", {x}, {relu(dense(x, constant("w", random_values(f32, {301, 777}, 0))))})) ==
          "");
  }
}

}  // namespace
}  // namespace tenloom::testing
