#include <doctest/doctest.h>
#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "tests/support/arrays.hpp"
#include "tests/support/harness.hpp"

namespace tenloom::testing {
namespace {

template <class T>
std::uint16_t bits_of(double value) {
  return std::bit_cast<std::uint16_t>(T(value));
}

TEST_CASE("16-bit floats round as NumPy's and PyTorch's do") {
  CHECK(bits_of<Float16>(0.1) == 0x2e66);
  CHECK(bits_of<Float16>(65519.99) == 0x7bff);
  CHECK(bits_of<Float16>(65520) == 0x7c00);
  CHECK(bits_of<Float16>(-0x1p-25) == 0x8000);
  CHECK(bits_of<Float16>(0x1.8p-24) == 2);
  CHECK(bits_of<Float16>(2049) == 0x6800);
  CHECK(bits_of<BFloat16>(0.1) == 0x3dcd);
  CHECK(bits_of<BFloat16>(-1e300) == 0xff80);
  CHECK(static_cast<float>(std::bit_cast<Float16>(std::uint16_t{0x3555})) == 0.333251953125F);
}

TEST_CASE("every 16-bit float converts exactly, and so does what lies on either side of each tie") {
  std::vector<std::uint16_t> all(1 << 16);
  std::iota(all.begin(), all.end(), 0);
  for (const char* type : {"f16", "bf16"}) {
    const Module module = parse(fmt::format(R"(def f(bits: u16[n]) -> wide, back, tie, above, below, whole {{
      wide = f32(bitcast({0}, bits)); back = {0}(wide)
      middle = (f64(wide) + f64(bitcast({0}, bits + 1))) / 2
      tie = {0}(f32(middle)); above = {0}(middle * (1 + 1e-12)); below = {0}(middle * (1 - 1e-12))
      whole = i32({0}(i32(bits) * 257)) }})",
                                            type));
    CHECK(Harness(module.back().function(), Harness::Backends::both).fault({Array::of({1 << 16}, all)}) == "");
  }
}

TEST_CASE("a stage computes in f32 and rounds once, however it is merged") {
  const Program program = parse(R"(def f(x: f16[n]) -> once, twice, total {
    once[i: n] = x[i] + 1 + 1; twice = x + 1 + 1; total[] = sum(k: n, x[k] / 2048) })")
                              .back();
  const std::vector<Array> results = jit(program)(Array::of({3000}, std::vector(3000, Float16(2048))));
  CHECK(results[0].values<Float16>()[0] == 2050.0F);
  CHECK(results[1].values<Float16>()[0] == 2048.0F);
  CHECK(results[2].values<Float16>()[0] == 3000.0F);
  CHECK(parse(to_text(program)).back().function() == program.function());
}

TEST_CASE("an operator of several stages rounds only its result") {
  const Program program = parse(
                              "def f(x: f16[4]) -> a, b, c { a = layer_norm(x); b = softmax(ones([65536], f16)); m = "
                              "full([2, 64], 100, f16); c = attention(m, m, m) }")
                              .back();
  const std::vector<Array> results =
      jit(program)(Array::of({4}, std::vector{Float16(1000), Float16(1000.5), Float16(1000), Float16(1000.5)}));
  CHECK(results[0].values<Float16>()[0] == -1.0F);
  CHECK(results[1].values<Float16>()[0] == 0x1p-16F);
  CHECK(results[2].values<Float16>()[0] == 100.0F);
}

TEST_CASE("operators, constants, scans, scatters and gradients take 16-bit floats") {
  for (const char* type : {"f16", "bf16"}) {
    const Module module = parse(fmt::format(R"(def f(x: {0}[1, 3, 9, 9], w: {0}[8, 3, 3, 3], at: u8[8]) -> y, z, d {{
      y = conv2d_nchw(x, w, padding=1) + reshape(constant({0}, [8], [1, 2, 3, 4, 5, 6, 7, 0.1]), [8, 1, 1])
      z = scan([a, b] -> [max(a, b)], carry=[zeros([3, 3, 3], {0})], over=[scatter_add(w, at, w)])
      d = differentiate(y, w, head=y) }})",
                                            type));
    const Function& function = module.back().function();
    std::vector<Array> inputs;
    for (const TenExpr& input : function.inputs())
      inputs.push_back(whole_numbers(input.dtype(), shape_at(input, {}), 1, 2));
    CHECK(Harness(function, Harness::Backends::both).fault(inputs, 1e-2) == "");
    CHECK(parse(to_text(function)).back().function() == function);
  }
}

}  // namespace
}  // namespace tenloom::testing
