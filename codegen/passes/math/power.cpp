// |x|^y is e^(y ln |x|). The exponential magnifies the error of its argument up to a hundred times, so both steps run
// in f64, on short polynomials. That leaves so small an error that a power which is an f32 comes out exactly.

#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "codegen/passes/math/exponential.hpp"
#include "codegen/passes/math/functions.hpp"
#include "codegen/passes/math/logarithm.hpp"

namespace tenloom::loops::math {
namespace {

// As `log_of` asks. It leaves the logarithm off by 4.8e-12.
constexpr std::array series = {0.6666666564509122, 0.4000033528444557, 0.2853730200530305, 0.2358228519543089};

/// From here on y is an even number, and any power of a base other than ±1 is 0 or infinite.
constexpr double largest_y = 0x1p31 - 128;

std::vector<int> lanes_from(int first, int count) {
  std::vector<int> lanes(count);
  std::iota(lanes.begin(), lanes.end(), first);
  return lanes;
}

Number power_in_f64(const Factors& base, const Number& y) {
  const Number logarithm = log_of({base.n.cast(f64), base.f.cast(f64)}, series);
  const Number bounded = clamp(logarithm * y.cast(f64), -110, 90);
  const Exponent exponent = exponent_for(bounded);
  const Number rest = expm1_reduced(multiply_add(exponent.n, -std::numbers::ln2, bounded), f32);
  const Number power = exponent.power();
  return multiply_add(rest, power, power).cast(f32);
}

/// Goes half a vector at a time, if as many f64 would not fit a register.
Number power_of(const Factors& base, const Number& y) {
  const int lanes = y.type().lanes;
  if (lanes <= y.target().lanes(f64)) return power_in_f64(base, y);
  const auto half_from = [&](int first) {
    const auto half = [&](const Number& whole) {
      return y.with(y.builder().shuffle({whole.value()}, lanes_from(first, lanes / 2)));
    };
    return power_in_f64({half(base.n), half(base.f)}, half(y)).value();
  };
  return y.with(y.builder().shuffle({half_from(0), half_from(lanes / 2)}, lanes_from(0, lanes)));
}

}  // namespace

Number pow(const Number& x, const Number& y) {
  const Number size = power_of(factors_of(abs(x)), clamp(y, -largest_y, largest_y));

  const Number count = select(abs(y) < largest_y, abs(y), largest_y);  // Never NaN, so it converts.
  const Number truncated = count.cast(i32);
  const Number is_whole = equal(truncated.cast(f32), count);
  const Number with_sign = flip_sign(size, (truncated.cast(u32) << 31) & bits_of(x));
  const Number has_no_root = both(x < 0, -HUGE_VAL < x);
  const Number result = select(is_whole, with_sign, select(has_no_root, NAN, size));
  return select(either(equal(x, 1), equal(y, 0)), 1, result);
}

}  // namespace tenloom::loops::math
