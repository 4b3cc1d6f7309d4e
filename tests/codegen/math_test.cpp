// The polynomials on a seeded sample and at special values. `./dev sweep` tries every f32.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <bit>
#include <numbers>
#include <random>

#include "edsl/op.hpp"
#include "tests/codegen/math_reference.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/harness.hpp"

namespace tenloom::testing {
namespace {

std::vector<Op> polynomials(DType type) {
  std::vector<Op> ops = {Op::exp, Op::log, Op::sin, Op::cos, Op::tanh, Op::sigmoid};
  if (type == f32) ops.insert(ops.end(), {Op::expm1, Op::log1p, Op::erf, Op::erfc, Op::pow});
  return ops;
}

/// Each polynomial of `x`, and for `pow` of `y` too.
Function all_polynomials(DType type, const DimExpr& size) {
  const TenExpr x = placeholder("x", type, {size});
  const TenExpr y = placeholder("y", type, {size});
  std::vector<TenExpr> outputs;
  for (const Op op : polynomials(type)) outputs.push_back(op == Op::pow ? pow(x, y) : apply_elementwise(op, {x}));
  return Function("polynomials", {x, y}, outputs);
}

template <class T>
std::vector<T> with_both_signs(const std::vector<T>& sizes) {
  std::vector<T> values;
  for (const T size : sizes) values.insert(values.end(), {size, -size});
  return values;
}

/// Those of C, and the edges of the types and of the functions' ranges, each with its neighbours.
template <class T>
std::vector<T> edge_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> sizes = {Limits::quiet_NaN()};
  for (const double edge : std::initializer_list<double>{0,
                                                         Limits::min(),
                                                         Limits::max(),
                                                         0x1p-25,
                                                         0.5,
                                                         1,
                                                         2,
                                                         3,
                                                         4,
                                                         10,
                                                         20,
                                                         6000,
                                                         0x1p18,
                                                         0x1p21,
                                                         0x1p23,
                                                         0x1p24,
                                                         0x1p31,
                                                         0x1p36,
                                                         std::log(Limits::max()),
                                                         std::log(Limits::min()),
                                                         std::log(Limits::denorm_min())}) {
    const auto size = static_cast<T>(edge);
    sizes.insert(sizes.end(), {std::nextafter(size, T{0}), size, std::nextafter(size, Limits::infinity())});
  }
  return with_both_signs(sizes);
}

/// Pairs of arguments, in an order that gives every kind all sorts of neighbours.
template <class T>
std::vector<Array> sample(int draws) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  std::mt19937_64 engine(1);
  const auto within = [&](double most) { return std::uniform_real_distribution(-most, most)(engine); };
  const auto any = [&] { return std::bit_cast<T>(static_cast<Bits>(engine())); };
  std::vector<std::pair<T, T>> pairs;
  for (const T x : edge_values<T>()) {
    for (const T y : edge_values<T>()) pairs.emplace_back(x, y);
  }
  // With an exponent that takes the power anywhere from underflow to overflow.
  const auto add = [&](long double x) { pairs.emplace_back(x, within(110) / std::log(std::abs(static_cast<T>(x)))); };
  for (int draw = 0; draw < draws; ++draw) {
    add(any());
    add(within(2));
    add(within(12));
    add(within(sizeof(T) == 4 ? 110 : 760));
    add(1 + within(1) * std::exp2(within(12) - 12));
    add(std::round(std::exp2(within(20) + 20)) * std::numbers::pi_v<long double> / 2);
    pairs.emplace_back(within(1) * std::exp2(within(40)), std::round(within(8)));
    pairs.emplace_back(any(), any());
  }
  std::ranges::shuffle(pairs, engine);
  std::vector<T> xs;
  std::vector<T> ys;
  for (const auto& [x, y] : pairs) {
    xs.push_back(x);
    ys.push_back(y);
  }
  return {Array::of({std::ssize(xs)}, xs), Array::of({std::ssize(ys)}, ys)};
}

/// Whether C or a symmetry fixes the result.
bool is_special(Op op, long double x, long double y) {
  const auto is_extreme = [](long double value) { return value == 0 || std::isinf(value); };
  return is_extreme(x) || (op == Op::pow && (is_extreme(y) || std::abs(x) == 1));
}

template <class T>
void check_accuracy(const std::string& target) {
  const DType type = dtype_of<T>;
  const std::vector<Array> inputs = sample<T>(40000);
  const std::vector<Array> outputs = jit(all_polynomials(type, dim("n")), {.target = target}).run(inputs);
  const std::span<const T> xs = inputs[0].values<T>();
  const std::span<const T> ys = inputs[1].values<T>();
  for (std::size_t output = 0; const Op op : polynomials(type)) {
    const std::span<const T> results = outputs[output++].values<T>();
    const bool is_bounded = op == Op::sin || op == Op::cos || op == Op::tanh || op == Op::sigmoid || op == Op::erf;
    double worst = 0;
    std::size_t worst_at = 0;
    for (std::size_t at = 0; at < xs.size(); ++at) {
      using Wide = std::conditional_t<sizeof(T) == 4, double, long double>;
      const Wide truth = true_value<Wide>(op, xs[at], ys[at]);
      double error = ulps_between(results[at], truth);
      if ((error > 0 && is_special(op, xs[at], ys[at])) || (is_bounded && std::abs(results[at]) > 1)) error = HUGE_VAL;
      if (error <= worst) continue;
      worst = error;
      worst_at = at;
    }
    INFO(fmt::format("{} in {} on {} gives {} for {}, {}", info(op).name, name_of(type), target, results[worst_at],
                     xs[worst_at], ys[worst_at]));
    CHECK(worst <= most_ulps);
  }
}

TEST_CASE("the polynomials are within 4 ulp, exact at special values, and never leave their ranges") {
  for (const std::string& target : runnable_targets()) {
    check_accuracy<float>(target);
    check_accuracy<double>(target);
  }
}

TEST_CASE("a polynomial gives the same bits from both back ends, in scalars, in tails and at any width") {
  for (const std::string& target : runnable_targets()) {
    for (const DType type : {f32, f64}) {
      const std::vector<Array> inputs = type == f32 ? sample<float>(999) : sample<double>(999);
      const Function function = all_polynomials(type, dim("n"));
      const std::vector<Array> expected = jit(Schedule(function), {.target = target}).run(inputs);
      const auto check = [&](int width, Backend backend) {
        Schedule schedule(function);
        for (const TenExpr& output : function.outputs())
          schedule[output].vectorize(schedule[output].split(output.axis(0), width).second);
        const std::vector<Array> got = jit(schedule, {.backend = backend, .target = target}).run(inputs);
        for (std::size_t output = 0; output < got.size(); ++output) {
          INFO(fmt::format("{} in {} on {}, {} wide", info(polynomials(type)[output]).name, name_of(type), target,
                           width));
          CHECK(first_difference(got[output], expected[output]) == "");
        }
      };
      for (const int width : {2, 4, 7, 16}) check(width, Backend::llvm);
      // These are whole vectors and then a scalar, or a pair.
      check(type == f32 ? 17 : 18, Backend::cpp);
    }
  }
}

TEST_CASE("chains of functions keep their bits when several vectors are interleaved, in place and in sums too") {
  const auto program = [](int width) {
    return parse(fmt::format(R"(
      def f(x: f32[96], m: f32[5, 96]) -> total, y overwrites x {{
        total[i: 96] = sum(k: 5, tanh(cos(m[k, i]) + exp(-abs(m[k, i]))))
        y[i: 96] = sin(sin(x[i]) * 1e6) + log(erfc(x[i]))
      }}
      schedule f {{
        total.split(i, {0}) -> io, ii; total.reorder(io, k, ii); total.vectorize(ii); total.unroll(k)
        y.split(i, {0}) -> io, ii; y.vectorize(ii)
      }})",
                             width));
  };
  const Array x = random_values(f32, {96}, 1);
  const Array m = random_values(f32, {5, 96}, 2);
  const std::vector<Array> expected = jit(program(1).back())(x, m);
  const std::vector<Array> got = {Array(f32, {96}), x.clone()};
  jit(program(48).back()).into({got[1], m}, got);
  CHECK(first_difference(got[0], expected[0]) == "");
  CHECK(first_difference(got[1], expected[1]) == "");
}

TEST_CASE("an angle goes without the branch for huge ones only if it is surely small") {
  const TenExpr x = placeholder("x", f32, {8});
  const auto calls = [&](const TenExpr& angle) {
    return occurrences(emit_llvm(Function("f", {x}, {cos(angle)})), "@cosf(");
  };
  CHECK(calls(3 * sin(x) - 0.5) == 0);
  CHECK(calls(1e6 * sin(x)) > 0);
  CHECK(calls(sin(x) + x) > 0);
  CHECK(calls(sin(x) * 1e30 * 1e30 * 1e-30 * 1e-30) > 0);
}

TEST_CASE("a power that is an f32 comes out exactly") {
  std::vector<float> bases;
  std::vector<float> exponents;
  std::vector<float> powers;
  const auto add = [&](double base, double exponent, double power) {
    bases.push_back(static_cast<float>(base));
    exponents.push_back(static_cast<float>(exponent));
    powers.push_back(static_cast<float>(power));
  };
  for (int base = 2; base < 4096; ++base) {
    add(base * base, 0.5, base);
    double power = -base;
    for (int exponent = 1; std::abs(power) <= 0x1p24; ++exponent, power *= -base) add(-base, exponent, power);
  }
  for (int exponent = -149; exponent < 128; ++exponent) add(2, exponent, std::ldexp(1, exponent));
  const std::vector<std::int64_t> shape = {std::ssize(bases)};
  const TenExpr x = placeholder("x", f32, {shape[0]});
  const TenExpr y = placeholder("y", f32, {shape[0]});
  for (const std::string& target : runnable_targets()) {
    const Kernel kernel = jit(Function("power", {x, y}, {pow(x, y)}), {.target = target});
    CHECK(first_difference(kernel(Array::of(shape, bases), Array::of(shape, exponents))[0], Array::of(shape, powers)) ==
          "");
  }
}

TEST_CASE("the polynomials compile for every target, and call the C library only for huge angles") {
  for (const char* target : {"avx512", "avx2", "neon", "generic"}) {
    for (const DType type : {f32, f64}) {
      const std::string code = emit_llvm(all_polynomials(type, 64), {.target = target});
      for (const Op op : polynomials(type)) {
        const std::string call = fmt::format("@{}{}(", info(op).name, type == f32 ? "f" : "");
        INFO(call, " on ", target);
        CHECK((occurrences(code, call) > 0) == (op == Op::sin || op == Op::cos));
      }
    }
  }
}

}  // namespace
}  // namespace tenloom::testing
