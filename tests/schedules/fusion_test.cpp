#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "tests/support/arrays.hpp"
#include "tests/support/scheduling.hpp"

namespace tenloom::testing {
namespace {

std::size_t scratch_of(const Function& function, const std::vector<DimensionValue>& dimensions = {}) {
  return jit(function, {.threads = 1}).scratch_bytes(random_inputs(function, dimensions), {.dimensions = dimensions});
}

const char* const harris = R"(def f(x: f32[H, W]) -> y {
  gx[i: H - 2, j: W - 2] = x[i + 1, j + 2] - x[i + 1, j] + (x[i, j + 2] - x[i, j]) * 2
  gy[i: H - 2, j: W - 2] = x[i + 2, j + 1] - x[i, j + 1] + (x[i + 2, j] - x[i, j]) * 2
  xx[i: H - 4, j: W - 4] = sum(r: 3, s: 3, gx[i + r, j + s] * gx[i + r, j + s])
  xy[i: H - 4, j: W - 4] = sum(r: 3, s: 3, gx[i + r, j + s] * gy[i + r, j + s])
  yy[i: H - 4, j: W - 4] = sum(r: 3, s: 3, gy[i + r, j + s] * gy[i + r, j + s])
  y = xx * yy - xy * xy })";

/// `text` with numbers for the dimensions `H` and `W`.
std::string fixed(std::string text, int height, int width) {
  for (std::size_t at = 0; (at = text.find_first_of("HW", at)) != std::string::npos;)
    text.replace(at, 1, std::to_string(text[at] == 'H' ? height : width));
  return text;
}

TEST_CASE("each family of fused programs is right at fixed and symbolic sizes, and the same through its text") {
  for (
      const char* text : {
          "def f(x: f32[H, W]) -> y { y = softmax(x) }",
          "def f(x: f32[H, W]) -> y { y = softmax(x, axis=0) }",
          "def f(x: f64[H, W]) -> y { y = log_softmax(x) }",
          "def f(x: f32[H, W], z: f32[H, W], g: f32[W], b: f32[W]) -> y { y = layer_norm(x + z, g, b) }",
          "def f(x: f32[H, W], b: f32[W]) -> y { y = gelu(x + b) }",
          "def f(x: f32[H, W]) -> y { y = sin(sin(x + 1) + 3) * x }",
          "def f(x: f32[H, W]) -> y { y = transpose(x) }",
          "def f(x: u8[2, H, 3, W]) -> y { y = permute(x, [0, 2, 3, 1]) }",
          "def f(x: f32[H, W]) -> y { y = sum(x * x, axis=0) }",
          "def f(x: f32[H, W]) -> y { y = cumsum(x, axis=1) }",
          "def f(x: f32[H, W]) -> y, z { y = max(x, axis=1); z = sum(x, axis=1) }",
          "def f(x: f32[H, W], z: f32[H, W]) -> y { y = concatenate([exp(x), z, x * z], axis=1) }",
          "def f(x: f32[H, W], h: f32[H, W]) -> g { g = differentiate(softmax(x), x, head=h) }",
          "def f(q: f32[2, H, 16], k: f32[2, W, 16], v: f32[2, W, 24]) -> y { y = attention(q, k, v) }",
          R"(def c(h: f32[W], x: f32[W], u: f32[W, W]) -> n, s { n = tanh(matmul(h, u) / 32 + matmul(x, u) / 32); s = n }
           def f(h: f32[W], xs: f32[H, W], u: f32[W, W]) -> l, a { l, a = scan(c, carry=[h], over=[xs], with=[u]) })",
          harris,
      }) {
    INFO(text);
    CHECK(automatic_fault(function_of(fixed(text, 301, 277))) == "");
    CHECK(automatic_fault(function_of(text), {{"H", 37}, {"W", 45}}) == "");
  }
}

TEST_CASE("random chains of rows, stencils and products are right") {
  const std::vector<std::string> steps = {
      "{0} = softmax({1} * 3)",
      "{0} = {1} - mean({2}, axis=2, keepdims=true)",
      "{0} = {1} * max({2}, axis=1, keepdims=true)",
      "{0} = tanh({1} + {2})",
      "{0} = {1} / sqrt(var({1}, axis=2, keepdims=true) + 1)",
      "{0} = flip({1}, axis=1) + {2}",
      "{0} = cumsum({1}, axis=2) / 64",
      "{0} = matmul(softmax(matmul({1}, permute({2}, [0, 2, 1])) / 16), {2})",
      "{0}[b: 2, i: H, j: W] = {1}[b, max(i - 1, 0), j] - {2}[b, min(i + 2, H - 1), min(j + 1, W - 1)]",
      "{0}[b: 2, i: H, j: W] = sum(k: 3, select(i + k < H, {1}[b, i + k, j], 0)) / 3",
      "{0}[b: 2, i: H, j: W] = {1}[b, i / 2, j] + {2}[b, i, j / 2]",
      "{0}[b: 2, i: H, j: W] = select(b == 0, {1}[0, i, j], {2}[1, i, j] * 2)",
  };
  for (int seed = 0; seed < 40; ++seed) {
    std::mt19937 dice(seed);
    const auto earlier = [&](int step) { return fmt::format("t{}", std::max<int>(step - 1 - dice() % 2, 0)); };
    std::string text = "def f(t0: f32[2, H, W]) -> t5 {\n";
    for (int step = 1; step <= 5; ++step) {
      const std::string other = earlier(step);
      text += fmt::format(fmt::runtime(steps[dice() % steps.size()] + "\n"), fmt::format("t{}", step),
                          fmt::format("t{}", step - 1), other);
    }
    text += "}";
    const int height = 100 + static_cast<int>(dice() % 200);
    const int width = seed % 4 == 1 ? 3 + static_cast<int>(dice() % 30) : 90 + static_cast<int>(dice() % 100);
    INFO(text, height, " by ", width);
    if (seed % 4 == 0)
      CHECK(automatic_fault(function_of(text), {{"H", height / 3}, {"W", width}}) == "");
    else
      CHECK(automatic_fault(function_of(fixed(text, height, width))) == "");
  }
}

TEST_CASE("rows and stencils leave no tensor in memory") {
  CHECK(scratch_of(function_of("def f(x: f32[2048, 1024]) -> y { y = softmax(x) }")) < 64 * 1024);
  CHECK(scratch_of(function_of("def f(x: f32[n, m]) -> y { y = softmax(x) }"), {{"n", 2048}, {"m", 1024}}) < 64 * 1024);
  CHECK(scratch_of(function_of(fixed(harris, 1024, 1024))) < 256 * 1024);
}

TEST_CASE("attention takes memory in proportion to the length, with a mask too") {
  for (const char* options : {"", ", causal=true"}) {
    const auto scratch_at = [&](int length) {
      return scratch_of(function_of(fmt::format(
          "def f(q: f32[1, {0}, 32], k: f32[1, {0}, 32], v: f32[1, {0}, 32]) -> y {{ y = attention(q, k, v{1}) }}",
          length, options)));
    };
    CHECK(scratch_at(8192) <= 5 * scratch_at(2048));
    CHECK(scratch_at(8192) < 8192 * 1024);
  }
}

TEST_CASE("the scratch of a chain does not grow with its length") {
  const auto scratch_at = [](int length) {
    const TenExpr x = placeholder("x", f32, {256, 256});
    TenExpr y = x;
    for (int step = 0; step < length; ++step) y = softmax(transpose(y));
    return scratch_of(Function("chain", {x}, {y}));
  };
  CHECK(scratch_at(24) <= scratch_at(6));
}

TEST_CASE("common stages, constants and moves leave one loop") {
  const std::string loops = emit_loops(function_of(R"(def f(x: f32[64, 32]) -> y {
    a = exp(x); b = exp(x); unused = sin(x)
    y = slice(transpose(reshape(a + b, [32, 64])), start=[1, 0]) })"));
  CHECK(occurrences(loops, "exp(") == 1);
  CHECK(occurrences(loops, "sin(") == 0);

  const TenExpr x = placeholder("x", f32, {100, 8});
  const TenExpr scale = sqrt(constant("c", whole_numbers(f32, {8}, 0)) + 5);
  CHECK(occurrences(emit_loops(Function("f", {x}, {x * scale})), "sqrt(") == 0);
}

TEST_CASE("the parts of a concatenation are written in place, each on its own fast path") {
  const Function joined = function_of(R"(def f(a: f32[96, 64], b: f32[64, 64], c: f32[64, 32]) -> y {
    y = concatenate([relu(matmul(a, b)), tanh(matmul(a, c))], axis=1) })");
  CHECK(occurrences(steps_of(joined), "tensorize") == 2);
  CHECK(scratch_of(joined) < 96 * 32 * sizeof(float));
  CHECK(automatic_fault(joined) == "");
}

TEST_CASE("a scatter leaves alone a part of its base that is read later") {
  for (const char* base : {"concatenate([a, x])", "concatenate([concatenate([a, x]), x])"}) {
    CHECK(automatic_fault(function_of(fmt::format(R"(def f(x: f32[40]) -> z {{
      a = exp(x); y = scatter_add({}, arange(40), x); z[i: 40] = a[i] + y[i + 1] }})",
                                                  base))) == "");
  }
}

TEST_CASE("products are right when a group reads only some of their columns, or a window is stored in another order") {
  for (const char* text :
       {"def f(x: f32[5000, 16], w: f32[128, 16]) -> y { y = softmax(slice(dense(x, w), start=[1], axis=[1])) }",
        "def f(x: f32[5000, 16], w: f32[128, 16]) -> y { s = dense(x, w); e[i: 5000, j: 128] = select(j > 2, s[i, j], "
        "0); y = softmax(e) }",
        R"(def f(x: f32[2, 33, 30, 13], w: f32[2, 2, 33, 32]) -> y {
      y = conv2d_nhwc(permute(x, [0, 2, 3, 1]), w, padding=1, dilation=2) })"}) {
    for (const std::string& target : runnable_targets()) {
      INFO(target, ": ", text);
      CHECK(automatic_fault(function_of(text), {}, Harness::Backends::llvm, target) == "");
    }
  }
}

TEST_CASE("a clamp far from the border starts no band") {
  const Function far = function_of(R"(def f(x: f32[2000, 200]) -> y {
    u = sin(x); y[i: 2000, j: 200] = u[i, j] + u[min(i, 10), j] })");
  CHECK(occurrences(steps_of(far), "compute_at") == 0);
}

TEST_CASE("attention takes memory linear in its length, whatever the size of its heads") {
  const char* const text = "def f(q: f32[H, W], k: f32[H, W], v: f32[H, W]) -> y { y = attention(q, k, v) }";
  constexpr std::size_t scores = std::size_t{4096} * 4096 * sizeof(float);
  CHECK(scratch_of(function_of(text), {{"H", 4096}, {"W", 32}}) < scores / 8);
  CHECK(scratch_of(function_of(fixed(text, 4096, 320))) < scores / 4);
}

TEST_CASE("work is hoisted from a scan only within the size of its sequences") {
  const Function wide = function_of(R"(
    def c(h: f32[], x: f32[16], w: f32[16, 4096]) -> n { n = h + max(matmul(x, w) * h) }
    def f(h: f32[], xs: f32[steps, 16], w: f32[16, 4096]) -> l { l = scan(c, carry=[h], over=[xs], with=[w]) })");
  CHECK(scratch_of(wide, {{"steps", 1000}}) < 1 << 20);
}

TEST_CASE("a running sum of equal terms stays within 1e-5") {
  for (const std::int64_t length : {500, 1000, 8000, 100000}) {
    const TenExpr x = placeholder("x", f32, {length > 8000 ? 1 : 4, length});
    const Function running("f", {x}, {cumsum(x, {.axis = 1})});
    const Array tenths = random_inputs(running)[0];
    std::ranges::fill(tenths.mutable_values<float>(), 0.1F);
    CHECK(std::abs(jit(running)(tenths)[0].values<float>().back() / (0.1 * static_cast<double>(length)) - 1) < 1e-5);
  }
}

TEST_CASE("siblings share a pass") {
  const Function both = function_of("def f(x: f32[512, 512]) -> y, z { y = max(x, axis=1); z = sum(x, axis=1) }");
  CHECK(occurrences(emit_loops(both), "parallel") == 1);
}

TEST_CASE("a scan's products with its inputs are done for all steps at once") {
  const Function rnn = function_of(R"(
    def c(h: f32[64], x: f32[64], u: f32[64, 64], w: f32[64, 64]) -> n, s { n = tanh(matmul(h, u) + matmul(x, w)); s = n }
    def f(h: f32[64], xs: f32[100, 64], u: f32[64, 64], w: f32[64, 64]) -> l, a {
      l, a = scan(c, carry=[h], over=[xs], with=[u, w]) })");
  CHECK(occurrences(steps_of(rnn), "tensorize") == 1);
}

TEST_CASE("a softmax keeps its special values, and under strict its divisions") {
  const Function rows = function_of("def f(x: f32[5, 3]) -> y { y = softmax(x) }");
  constexpr float inf = HUGE_VALF;
  const Array x = Array::of<float>({5, 3}, {0, -95, -200, -inf, 1, -inf, inf, 0, 1, NAN, 0, 1, 3e38F, -3e38F, 3e38F});
  const Array expected = evaluate(rows, {x})[0];
  CHECK(first_difference(jit(rows)(x)[0], expected) == "");
  CHECK(occurrences(steps_of(rows), "1.0 /") == 1);
  CHECK(occurrences(steps_of(rows, {.strict = true}), "1.0 /") == 0);

  // The maximum is of something else, so the sum may be tiny and the argument positive.
  const Function unshifted = function_of(R"(def f(x: f32[1, 2], z: f32[1, 2]) -> y {
    e = exp(x - max(z, axis=1, keepdims=true)); y = e / sum(e, axis=1, keepdims=true) })");
  for (const float first : {-95.0F, 5.0F}) {
    const std::vector inputs = {Array::of<float>({1, 2}, {first, first - 1}), Array(f32, {1, 2})};
    CHECK(Harness(unshifted).fault(inputs, 1e-6) == "");
  }
}

TEST_CASE("a long sum stays accurate in a group, whatever its length turns out to be") {
  const Kernel centre = jit(function_of("def f(x: f32[n, m]) -> y { y = x - mean(x, axis=1, keepdims=true) }"));
  const Array x = Array::uninitialized(f32, {1, 1 << 24});
  std::ranges::fill(x.mutable_values<float>(), 0.1F);
  CHECK(std::abs(centre(x)[0].values<float>()[0]) < 1e-6);
}

TEST_CASE("a large output is right whether or not its call streams it") {
  const Harness doubled(function_of("def f(x: f32[n, m], b: f32[m]) -> y { y = x + b }"), Harness::Backends::both);
  for (const std::int64_t width : {8, 1023, 1024}) CHECK(doubled.fault_at({{"n", 3100}, {"m", width}}) == "");
}

TEST_CASE("a profile lists the groups, and says why a product is not on the tile") {
  const Function function = function_of(R"(def f(a: f32[64, 64], v: f32[64]) -> y, z {
    y = matmul(a, a); z[i: 64] = sum(k: 64, a[i, k] * v[k]) })");
  const Profile found = profile(function, random_inputs(function));
  const auto group_of = [&](const std::string& stage) {
    return *std::ranges::find_if(found.groups, [&](const GroupProfile& group) { return group.stages[0] == stage; });
  };
  CHECK(group_of("y").operations == 2 * 64 * 64 * 64);
  CHECK(group_of("y").bytes == 2 * 64 * 64 * sizeof(float));
  CHECK(group_of("y").notes.empty());
  CHECK(occurrences(group_of("z").notes.at(0), "no product of matrices") == 1);
}

TEST_CASE("clamped stencils of a named width have an interior with no clamps") {
  const Module module = parse(R"(def f(a: i16[h, w]) -> o {
    t[y: h, x: w] = a[y, clamp(x - 1, 0, w - 1)] + a[y, clamp(x + 1, 0, w - 1)]
    o[y: h, x: w] = t[clamp(y - 1, 0, h - 1), clamp(x - 1, 0, w - 1)] + t[y, x] + t[clamp(y + 1, 0, h - 1), x] })");
  // There, both of the first stage's reads are whole vectors.
  CHECK(occurrences(emit_cpp(module, {.target = "avx2"}), "wrapping_add(load<i16x16>(&a[") == 1);
  CHECK(Harness(module.back().function()).fault_at({{"h", 5}, {"w", 4100}}) == "");
}

}  // namespace
}  // namespace tenloom::testing
