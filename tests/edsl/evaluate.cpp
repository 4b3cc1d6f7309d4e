// What a program means, with the expected values worked out from the language's rules.

#include <array>
#include <limits>
#include <numbers>

#include "edsl/nodes.hpp"
#include "tests/edsl/checks.hpp"

namespace tenloom::testing {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

}  // namespace

TEST_CASE("integers wrap") {
  const TenExpr a = vector_of<std::int8_t>({127, -128, -3});
  check_values<std::int8_t>(a + 1, {-128, -127, -2});
  check_values<std::int8_t>(a - 1, {126, 127, -4});
  check_values<std::int8_t>(a * 3, {125, -128, -9});
  check_values<std::int8_t>(-a, {-127, -128, 3});
  check_values<std::int8_t>(abs(a), {127, -128, 3});
  const TenExpr b = vector_of<std::uint16_t>({65535, 0});
  check_values<std::uint16_t>(b * b, {1, 0});
  check_values<std::uint16_t>(-b, {1, 0});
  check_values<std::uint16_t>(abs(b), {65535, 0});
  check_values<std::int64_t>(abs(vector_of<std::int64_t>({INT64_MIN, -1})), {INT64_MIN, 1});
}

TEST_CASE("division floors") {
  const TenExpr a = vector_of<int>({7, -7, 7, -7, 6, 5, INT32_MIN});
  const TenExpr b = vector_of<int>({2, 2, -2, -2, -3, 0, -1});
  check_values<int>(a / b, {3, -4, -4, 3, -2, 0, INT32_MIN});
  check_values<int>(a % b, {1, 1, -1, -1, 0, 0, 0});
  check_value<std::int64_t>(cast(i64, INT64_MIN) / -1, INT64_MIN);
  check_value<std::int64_t>(cast(i64, INT64_MIN) % -1, 0);
  check_value<std::uint64_t>(cast(u64, UINT64_MAX) / 2, INT64_MAX);
  check_value<std::uint64_t>(cast(u64, 5) % UINT64_MAX, 5);

  const TenExpr x = vector_of<float>({5.5, -5.5, 5.5, -4, 4, 1, -1});
  const TenExpr y = vector_of<float>({2, 2, -2, 2, -2, 0, infinity});
  check_values<float>(x / y, {2.75, -2.75, -2.75, -2, -2, infinity, -0.0F});
  check_values<float>(x % y, {1.5, 0.5, -0.5, 0, -0.0F, not_a_number, infinity});
  check_values<float>(fmod(x, y), {1.5, -1.5, 1.5, -0.0F, 0, not_a_number, -1});
}

TEST_CASE("bit operations, and shifts by any count") {
  const TenExpr counts = vector_of<std::int8_t>({0, 1, 7, 8, 64, -1});
  check_values<std::int8_t>(3 << counts, {3, 6, -128, 0, 0, 0});
  check_values<std::int8_t>(-5 >> counts, {-5, -3, -1, -1, -1, -1});
  check_values<std::uint8_t>(200 >> cast(u8, counts), {200, 100, 1, 0, 0, 0});
  check_values<std::uint64_t>(UINT64_MAX >> vector_of<std::uint64_t>({63, 64}), {1, 0});
  const TenExpr a = vector_of<std::uint8_t>({0b1100});
  check_values<std::uint8_t>(a & 0b1010, {0b1000});
  check_values<std::uint8_t>(a | 0b1010, {0b1110});
  check_values<std::uint8_t>(a ^ 0b1010, {0b0110});
  check_values<std::uint8_t>(~a, {0b11110011});
}

TEST_CASE("comparisons, minima and maxima know of NaN") {
  const TenExpr a = vector_of<float>({1, 3, not_a_number, 1, 0, -0.0F});
  const TenExpr b = vector_of<float>({2, 2, 1, not_a_number, -0.0F, 0});
  check_values<float>(min(a, b), {1, 2, not_a_number, not_a_number, -0.0F, 0});
  check_values<float>(max(a, b), {2, 3, not_a_number, not_a_number, -0.0F, 0});
  check_values<float>(clamp(a, 1.5, 2), {1.5, 2, not_a_number, 1.5, 1.5, 1.5});
  check_values<bool>(a == b, {false, false, false, false, true, true});
  check_values<bool>(a != b, {true, true, true, true, false, false});
  check_values<bool>(a < b, {true, false, false, false, false, false});
  check_values<bool>(a <= b, {true, false, false, false, true, true});
  check_values<bool>(a > b, {false, true, false, false, false, false});
  check_values<bool>(a >= b, {false, true, false, false, true, true});
  check_value<bool>(cast(u64, UINT64_MAX) > 1, true);
  check_value<std::int8_t>(min(cast(i8, -1), 1), -1);
}

TEST_CASE("any byte but 0 is true") {
  const std::array<std::uint8_t, 4> bytes = {0, 0, 2, 255};
  const TenExpr a = constant("a", Array::view(boolean, {4}, bytes.data()));
  const TenExpr b = vector_of<bool>({false, true, false, true});
  check_values<bool>(a && b, {false, false, false, true});
  check_values<bool>(a || b, {false, true, true, true});
  check_values<bool>(a ^ b, {false, true, true, false});
  check_values<bool>(a == b, {true, false, false, true});
  check_values<bool>(!a, {true, true, false, false});
  check_values<bool>(~a, {true, true, false, false});
  check_values<int>(cast(i32, a), {0, 0, 1, 1});
}

TEST_CASE("conversions") {
  const TenExpr x = vector_of<float>({-1.9, 200.9, 0x1p63, -infinity, not_a_number, -0.0F});
  check_values<std::int8_t>(cast(i8, x), {-1, 127, 127, -128, 0, 0});
  check_values<std::uint8_t>(saturate(u8, x), {0, 200, 255, 0, 0, 0});
  check_values<std::int64_t>(cast(i64, x), {-1, 200, INT64_MAX, INT64_MIN, 0, 0});
  check_values<std::uint64_t>(cast(u64, x), {0, 200, 1ULL << 63, 0, 0, 0});
  check_values<bool>(cast(boolean, x), {true, true, true, true, true, false});
  const TenExpr a = vector_of<int>({-1, 256, 130});
  check_values<std::int8_t>(cast(i8, a), {-1, 0, -126});
  check_values<std::int8_t>(saturate(i8, a), {-1, 127, 127});
  check_values<std::uint64_t>(cast(u64, a), {UINT64_MAX, 256, 130});
  check_values<std::uint64_t>(saturate(u64, a), {0, 256, 130});
  check_values<bool>(cast(boolean, a), {true, true, true});
  check_value<std::int64_t>(saturate(i64, cast(u64, UINT64_MAX)), INT64_MAX);
  check_value<float>(cast(f32, cast(u64, UINT64_MAX)), 0x1p64F);
  check_value<float>(cast(f32, cast(f64, 1e300)), infinity);
  check_value<int>(bitcast(i32, cast(f32, -2)), -0x40000000);
  check_value<double>(bitcast(f64, cast(i64, 0x3FF8000000000000)), 1.5);
  const std::uint32_t signalling_nan = 0xFF800001;
  check_value<std::uint32_t>(bitcast(u32, bitcast(f32, cast(u32, signalling_nan))), signalling_nan);
}

TEST_CASE("floats round at each operation") {
  const TenExpr x = vector_of<float>({0.5, 1.5, 2.5, -0.5, -1.7});
  check_values<float>(round(x), {0, 2, 2, -0.0F, -2});
  check_values<float>(floor(x), {0, 1, 2, -1, -2});
  check_values<float>(ceil(x), {1, 2, 3, -0.0F, -1});
  check_values<float>(trunc(x), {0, 1, 2, -0.0F, -1});
  const TenExpr y = vector_of<float>({4, -0.0F, -1});
  check_values<float>(sqrt(y), {2, -0.0F, not_a_number});
  check_values<float>(-y, {-4, 0, 1});
  check_values<float>(abs(y), {4, 0, 1});
  const Expr a = cast(f32, 4097);
  check_value<float>(a * a - 16785408, 0);
  check_value<float>(fma(a, a, -16785408), 1);
}

TEST_CASE("math functions") {
  using std::numbers::e, std::numbers::ln2, std::numbers::pi;
  struct Case {
    Op op;
    double argument;
    double result;
  };
  const std::vector<Case> cases = {{Op::exp, 1, e},
                                   {Op::exp2, -2, 0.25},
                                   {Op::expm1, 1e-20, 1e-20},
                                   {Op::log, 2, ln2},
                                   {Op::log2, 8, 3},
                                   {Op::log10, 100, 2},
                                   {Op::log1p, 1, ln2},
                                   {Op::sin, pi / 6, 0.5},
                                   {Op::cos, pi / 3, 0.5},
                                   {Op::tan, pi / 4, 1},
                                   {Op::asin, 0.5, pi / 6},
                                   {Op::acos, 0.5, pi / 3},
                                   {Op::atan, 1, pi / 4},
                                   {Op::sinh, ln2, 0.75},
                                   {Op::cosh, ln2, 1.25},
                                   {Op::tanh, ln2, 0.6},
                                   {Op::asinh, 0.75, ln2},
                                   {Op::acosh, 1.25, ln2},
                                   {Op::atanh, 0.6, ln2},
                                   {Op::erf, 1, 0.8427007929497149},
                                   {Op::erfc, 1, 0.15729920705028513},
                                   {Op::cbrt, -27, -3}};
  for (const Case& known : cases) {
    INFO(std::string(info(known.op).name));
    const Array got = value_of(apply_elementwise(known.op, {vector_of<double>({known.argument})}));
    CHECK(first_difference(got, Array::of<double>({1}, {known.result}), 1e-15) == "");
  }
  const TenExpr x = vector_of<float>({0, -1, infinity, 2});
  check_values<float>(log(x), {-infinity, not_a_number, infinity, std::numbers::ln2_v<float>});
  check_values<float>(pow(x, -1), {infinity, -1, 0, 0.5});
  check_value<float>(atan2(cast(f32, 0), -1), std::numbers::pi_v<float>);
}

TEST_CASE("sums and products choose their accumulators") {
  const Axis k = reduce_axis("k", 3);
  const TenExpr bytes = vector_of<std::uint8_t>({200, 100, 3});
  check_value<std::int64_t>(sum(bytes(k), {k}), 303);
  check_value<std::uint8_t>(sum(bytes(k), {k}, u8), 47);
  check_value<std::int64_t>(prod(bytes(k), {k}), 60000);
  check_value<std::int64_t>(sum(bytes(k) > 50, {k}), 2);
  check_value<int>(sum(cast(i32, INT32_MAX), {k}), INT32_MAX - 2);
  check_value<float>(sum(vector_of<float>({1e8, 1, -1e8})(k), {k}), 1);
  check_value<float>(sum(vector_of<float>({4097, -4096, 0})(k) * vector_of<float>({4097, 4098, 0})(k), {k}), 1);
  check_value<double>(sum(vector_of<double>({1, 1e17, -1e17})(k), {k}), 0);
}

TEST_CASE("an empty reduction gives its identity and reads nothing") {
  const Axis k = reduce_axis("k", 2, 2);
  const TenExpr none = vector_of<float>({});
  check_value<float>(sum(none(k) + none(0), {k}), 0);
  check_value<float>(prod(none(k), {k}), 1);
  check_value<float>(min(none(k), {k}), infinity);
  check_value<float>(max(none(k), {k}), -infinity);
  check_value<std::int8_t>(max(cast(i8, none(k)), {k}), -128);
  check_value<std::int64_t>(argmax(none(k), {k}), 2);
}

TEST_CASE("searches take the first NaN, or else the first best") {
  const TenExpr x = constant("x", Array::of<float>({3, 4}, {1, 3, 3, 1,                        //
                                                            5, not_a_number, 9, not_a_number,  //
                                                            -infinity, -infinity, -infinity, -infinity}));
  const Axis k = reduce_axis("k", 4);
  const auto by_row = [&](Expr (*reduction)(const Expr&, const std::vector<Axis>&), const Axis& axis) {
    return compute("y", {3}, [&](const Expr& i) { return reduction(x(i, axis), {axis}); });
  };
  check_values<float>(by_row(max, k), {3, not_a_number, -infinity});
  check_values<float>(by_row(min, k), {1, not_a_number, -infinity});
  check_values<std::int64_t>(by_row(argmax, k), {1, 1, 0});
  check_values<std::int64_t>(by_row(argmin, k), {0, 1, 0});
  check_values<std::int64_t>(by_row(argmax, reduce_axis("tail", 2, 4)), {2, 3, 2});
  const Axis row = reduce_axis("row", 3);
  check_value<std::int64_t>(argmax(x(row, k), {row, k}), 5);
  check_value<std::int64_t>(argmax(x(row, k), {k, row}), 4);
}

TEST_CASE("reductions nest, and may reuse an axis") {
  const TenExpr x = vector_of<int>({1, 5, 2});
  const Axis j = reduce_axis("j", 3);
  const Axis k = reduce_axis("k", 3);
  const Expr shared = x(k) + 1;
  check_value<int>(sum(shared, {k}) * max(shared, {k}), 66);
  check_value<int>(sum(x(k) - max(x(k), {k}), {k}), -7);
  check_value<int>(sum(shared * sum(shared, {k}), {k}), 121);
  check_value<int>(max(sum(select(k <= j, x(k) - 3, 0), {k}), {j}), 0);
  check_value<int>(sum(sum(x(j) * sum(x(j) * x(k) * sum(x(k), {k}), {j}), {j}), {k}), 8 * 8 * 8 * 8);
  check_value<int>(sum(x(1), {}), 5);
}

TEST_CASE("an operand that is not needed reads nothing") {
  const TenExpr x = vector_of<int>({10, 20});
  const TenExpr places = vector_of<int>({1, 7, -1, 0});
  const auto at_places = [&](const std::function<Expr(const Expr&, const Expr&)>& element) {
    return compute("y", {4}, [&](const Expr& i) { return element(places(i) >= 0 && places(i) < 2, x(places(i))); });
  };
  const Axis k = reduce_axis("k", 2);
  using Operand = const Expr&;
  check_values<int>(at_places([](Operand ok, Operand value) { return select(ok, value + 1, 0); }), {21, 0, 0, 11});
  check_values<int>(at_places([](Operand ok, Operand value) { return select(!ok, 0, value); }), {20, 0, 0, 10});
  check_values<int>(at_places([&](Operand ok, Operand value) { return select(ok, sum(value, {k}), 0); }),
                    {40, 0, 0, 20});
  check_values<bool>(at_places([](Operand ok, Operand value) { return ok && value > 10; }),
                     {true, false, false, false});
  check_values<bool>(at_places([](Operand ok, Operand value) { return !ok || value > 10; }), {true, true, true, false});
  CHECK_REFUSED(value_of(at_places([](Operand ok, Operand value) { return ok & (value > 10); })), "reaches 7");
  CHECK_REFUSED(value_of(at_places([](Operand ok, Operand value) { return value > 10 && ok; })), "reaches 7");
  CHECK_REFUSED(value_of(at_places([](Operand ok, Operand value) { return select(ok, value, 0) + value; })),
                "reaches 7");
  CHECK_REFUSED(value_of(at_places([&](Operand, Operand value) { return x(value * 0); })), "reaches 7");
  CHECK_REFUSED(value_of(at_places([&](Operand, Operand value) { return argmax(value, {k}); })), "reaches 7");
}

TEST_CASE("a call is checked, and its outputs are its own") {
  const DimExpr n = dim("n");
  const TenExpr a = placeholder("a", i64, {n});
  const TenExpr b = placeholder("b", i64, {n});
  const TenExpr tail = compute("tail", {n - 1}, [&](const Expr& i) { return a(i + 1) + b(i) * n; });
  const Function function("f", {a, b}, {tail, a, tail});
  const Array three = Array::of<std::int64_t>({3}, {1, 2, 3});
  const std::vector<Array> outputs = evaluate(function, {three, three});
  CHECK(first_difference(outputs[0], Array::of<std::int64_t>({2}, {5, 9})) == "");
  CHECK(first_difference(outputs[1], three) == "");
  CHECK(first_difference(outputs[2], outputs[0]) == "");
  CHECK(outputs[1].data() != three.data());
  CHECK(outputs[2].data() != outputs[0].data());
  CHECK_REFUSED(evaluate(function, {three}), "it takes 2 inputs (a, b), but got 1");
  CHECK_REFUSED(evaluate(function, {three, Array(f32, {3})}), "input b is f32[3] where i64[n] is wanted");
  CHECK_REFUSED(evaluate(function, {three, Array(i64, {4})}), "n is 3 by a but 4 by b");
  CHECK_REFUSED(evaluate(function, {Array(i64, {0}), Array(i64, {0})}), "the extent n - 1 of tail is negative");
}

TEST_CASE("deep programs do not overflow the stack") {
  const TenExpr start = vector_of<std::int64_t>({0, 7});
  SUBCASE("100,000 operations") {
    const auto chain = [&](const Expr& i) {
      Expr value = start(i);
      for (int step = 0; step < 100'000; ++step) value = value + 1;
      return value;
    };
    check_values<std::int64_t>(compute("y", {2}, chain), {100'000, 100'007});
  }
  SUBCASE("10,000 stages") {
    TenExpr tensor = start;
    for (int step = 0; step < 10'000; ++step) tensor = tensor + 1;
    check_values<std::int64_t>(tensor, {10'000, 10'007});
  }
  SUBCASE("2^1000 paths to one read") {
    const auto ladder = [&](const Expr& i) {
      Expr value = start(start(i) / 7);
      for (int step = 0; step < 1000; ++step) value = select(value > 0, value + 1, value - 1);
      return value;
    };
    check_values<std::int64_t>(compute("y", {2}, ladder), {-1000, 1007});
  }
}

}  // namespace tenloom::testing
