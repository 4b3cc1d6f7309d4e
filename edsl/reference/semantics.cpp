// Integers and bools are computed in 64 bits and then wrapped to their own width.

#include "edsl/reference/semantics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "edsl/op.hpp"
#include "edsl/scalar.hpp"

namespace tenloom::reference {
namespace {

/// Runs a function of one, two or three values of type `T` in every lane.
template <class T>
struct EachLane {
  const std::array<Lanes, 3>& operands;
  std::span<Word> results;

  template <class Callable>
  void operator()(Callable function) const {
    const auto [a, b, c] = operands;
    std::size_t lane = 0;
    for (Word& result : results) {
      if constexpr (std::invocable<Callable, T>)
        result = to_word(function(from_word<T>(a[lane])));
      else if constexpr (std::invocable<Callable, T, T>)
        result = to_word(function(from_word<T>(a[lane]), from_word<T>(b[lane])));
      else
        result = to_word(function(from_word<T>(a[lane]), from_word<T>(b[lane]), from_word<T>(c[lane])));
      ++lane;
    }
  }
};

[[noreturn]] void refuse(Op op) {
  throw std::logic_error(fmt::format("the reference evaluator has no rule for `{}` of this type", info(op).name));
}

template <std::integral T>
Word floor_quotient(T a, T b) {
  if (b == 0) return 0;
  if constexpr (std::is_signed_v<T>) {
    if (b == -1) return -to_word(a);
    if (a % b != 0 && (a < 0) != (b < 0)) return a / b - 1;
  }
  return a / b;
}

template <std::floating_point T>
T floor_remainder(T a, T b) {
  const T remainder = std::fmod(a, b);
  if (remainder == 0) return std::copysign(T{0}, b);
  return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

template <std::integral T>
T shift_right(T a, Word count) {
  return count < 64 ? a >> count : a >> 63 >> 1;
}

template <std::integral T>
void compute_arithmetic(Op op, const EachLane<T>& each) {
  switch (op) {
    case Op::add: return each([](Word a, Word b) { return a + b; });
    case Op::sub: return each([](Word a, Word b) { return a - b; });
    case Op::mul: return each([](Word a, Word b) { return a * b; });
    case Op::div: return each([](T a, T b) { return floor_quotient(a, b); });
    case Op::mod: return each([](T a, T b) { return b == 0 ? 0 : to_word(a) - floor_quotient(a, b) * to_word(b); });
    case Op::neg: return each([](Word a) { return -a; });
    case Op::abs: return each([](T a) { return a > 0 ? to_word(a) : -to_word(a); });
    case Op::min: return each([](T a, T b) { return std::min(a, b); });
    case Op::max: return each([](T a, T b) { return std::max(a, b); });
    case Op::bit_and:
    case Op::logical_and: return each([](Word a, Word b) { return a & b; });
    case Op::bit_or:
    case Op::logical_or: return each([](Word a, Word b) { return a | b; });
    case Op::bit_xor: return each([](Word a, Word b) { return a ^ b; });
    case Op::bit_not:
    case Op::logical_not: return each([](Word a) { return ~a; });
    case Op::shift_left: return each([](Word a, Word count) { return count < 64 ? a << count : 0; });
    case Op::shift_right: return each([](T a, Word count) { return shift_right(a, count); });
    default: refuse(op);
  }
}

double library_function(Op op, double a, double b) {
  switch (op) {
    case Op::exp: return std::exp(a);
    case Op::exp2: return std::exp2(a);
    case Op::expm1: return std::expm1(a);
    case Op::log: return std::log(a);
    case Op::log2: return std::log2(a);
    case Op::log10: return std::log10(a);
    case Op::log1p: return std::log1p(a);
    case Op::sin: return std::sin(a);
    case Op::cos: return std::cos(a);
    case Op::tan: return std::tan(a);
    case Op::asin: return std::asin(a);
    case Op::acos: return std::acos(a);
    case Op::atan: return std::atan(a);
    case Op::sinh: return std::sinh(a);
    case Op::cosh: return std::cosh(a);
    case Op::tanh: return std::tanh(a);
    case Op::asinh: return std::asinh(a);
    case Op::acosh: return std::acosh(a);
    case Op::atanh: return std::atanh(a);
    case Op::erf: return std::erf(a);
    case Op::erfc: return std::erfc(a);
    case Op::sigmoid: return a < 0 ? std::exp(a) / (1 + std::exp(a)) : 1 / (1 + std::exp(-a));
    case Op::cbrt: return std::cbrt(a);
    case Op::pow: return std::pow(a, b);
    case Op::atan2: return std::atan2(a, b);
    case Op::fmod: return std::fmod(a, b);
    default: refuse(op);
  }
}

template <std::floating_point T>
void compute_arithmetic(Op op, const EachLane<T>& each) {
  switch (op) {
    case Op::add: return each([](T a, T b) { return a + b; });
    case Op::sub: return each([](T a, T b) { return a - b; });
    case Op::mul: return each([](T a, T b) { return a * b; });
    case Op::div: return each([](T a, T b) { return a / b; });
    case Op::mod: return each([](T a, T b) { return floor_remainder(a, b); });
    case Op::neg: return each([](T a) { return -a; });
    case Op::stop_gradient: return each([](T a) { return a; });
    case Op::abs: return each([](T a) { return std::abs(a); });
    case Op::min: return each([](T a, T b) { return a < b || std::isnan(a) ? a : b; });
    case Op::max: return each([](T a, T b) { return a > b || std::isnan(a) ? a : b; });
    case Op::fma: return each([](T a, T b, T c) { return std::fma(a, b, c); });
    case Op::sqrt: return each([](T a) { return std::sqrt(a); });
    case Op::floor: return each([](T a) { return std::floor(a); });
    case Op::ceil: return each([](T a) { return std::ceil(a); });
    case Op::trunc: return each([](T a) { return std::trunc(a); });
    case Op::round: return each([](T a) { return std::nearbyint(a); });
    default: break;
  }
  if (info(op).arity == 1) return each([op](T a) { return static_cast<T>(library_function(op, a, 0)); });
  each([op](T a, T b) { return static_cast<T>(library_function(op, a, b)); });
}

/// The integer from `least` to `most` that is nearest to `value` without its fraction; 0 for NaN.
template <class T>
Word saturated(T value, __int128 least, __int128 most) {
  if constexpr (std::floating_point<T>) {
    if (std::isnan(value)) return 0;
    value = std::clamp<T>(value, -0x1p64, 0x1p64);
  }
  return static_cast<Word>(std::clamp(static_cast<__int128>(value), least, most));
}

template <class T>
void convert(Op op, DType type, const EachLane<T>& each) {
  if (type == boolean) return each([](T a) { return a != 0; });
  if (type == f16) return each([](T a) { return Float16(a); });
  if (type == bf16) return each([](T a) { return BFloat16(a); });
  if (type == f32) return each([](T a) { return static_cast<float>(a); });
  if (type == f64) return each([](T a) { return static_cast<double>(a); });
  if (op == Op::cast && std::integral<T>) return each([](T a) { return a; });
  const auto least = Scalar::lowest(type).as<__int128>();
  const auto most = Scalar::highest(type).as<__int128>();
  each([=](T a) { return saturated(a, least, most); });
}

template <class T>
void compute_as(const TypedOp& operation, const std::array<Lanes, 3>& operands, std::span<Word> results) {
  const EachLane<T> each{operands, results};
  const EachLane<Word> each_word{operands, results};
  switch (operation.op) {
    case Op::equal: return each([](T a, T b) { return a == b; });
    case Op::not_equal: return each([](T a, T b) { return a != b; });
    case Op::less: return each([](T a, T b) { return a < b; });
    case Op::less_equal: return each([](T a, T b) { return a <= b; });
    case Op::select: return each_word([](Word condition, Word a, Word b) { return condition != 0 ? a : b; });
    case Op::bitcast: return each_word([&](Word a) { return size_of(operation.result_type) == 2 ? a & 0xffff : a; });
    case Op::cast:
    case Op::saturate: return convert(operation.op, operation.result_type, each);
    default: return compute_arithmetic(operation.op, each);
  }
}

/// Drops the bits that `type` has no room for, and widens what is left again.
void wrap(DType type, std::span<Word> words) {
  const int spare = type == boolean ? 63 : 64 - 8 * size_of(type);
  if (spare == 0) return;
  for (Word& word : words) {
    word = is_signed(type) ? to_word(from_word<std::int64_t>(word << spare) >> spare) : word << spare >> spare;
  }
}

}  // namespace

void apply_to_lanes(const TypedOp& operation, const std::array<Lanes, 3>& operands, std::span<Word> results) {
  // A stage does nothing with a 16-bit float but widen it, or take its bits.
  if (operation.operand_type == f16 && operation.op == Op::cast)
    EachLane<Float16>{operands, results}([](Float16 a) { return static_cast<float>(a); });
  else if (operation.operand_type == bf16 && operation.op == Op::cast)
    EachLane<BFloat16>{operands, results}([](BFloat16 a) { return static_cast<float>(a); });
  else if (operation.operand_type == f32)
    compute_as<float>(operation, operands, results);
  else if (operation.operand_type == f64)
    compute_as<double>(operation, operands, results);
  else if (is_signed(operation.operand_type))
    compute_as<std::int64_t>(operation, operands, results);
  else
    compute_as<std::uint64_t>(operation, operands, results);
  if (!is_float(operation.result_type)) wrap(operation.result_type, results);
}

}  // namespace tenloom::reference
