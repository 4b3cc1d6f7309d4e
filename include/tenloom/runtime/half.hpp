#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

namespace tenloom {

/// A 16-bit float as it is stored: a sign, `ExponentBits` of exponent, and a fraction. It has no arithmetic of its own.
template <int ExponentBits>
class Half {
 public:
  Half() = default;

  /// Rounds to nearest, with ties to even.
  template <class T>
    requires std::is_convertible_v<T, double>
  explicit Half(T value) : bits_(round(static_cast<double>(value))) {}

  /// Exact.
  operator float() const {  // NOLINT(*-explicit-*)
    const int exponent = (bits_ & infinity) >> fraction_bits;
    const int fraction = bits_ & (one - 1);
    const float magnitude = (bits_ & infinity) == infinity ? (fraction == 0 ? HUGE_VALF : NAN)
                            : exponent == 0                ? std::ldexp(static_cast<float>(fraction), least_step)
                                            : std::ldexp(static_cast<float>(one + fraction), least_step + exponent - 1);
    return (bits_ & sign) != 0 ? -magnitude : magnitude;
  }

 private:
  static constexpr int fraction_bits = 15 - ExponentBits;
  static constexpr int one = 1 << fraction_bits;
  static constexpr int sign = 0x8000;
  static constexpr int infinity = sign - one;
  /// The power of two of the least subnormal.
  static constexpr int least_step = 2 - (1 << (ExponentBits - 1)) - fraction_bits;

  static std::uint16_t round(double value) {
    const int sign_bit = std::signbit(value) ? sign : 0;
    if (!std::isfinite(value)) return sign_bit | infinity | (std::isnan(value) ? one / 2 : 0);
    const int step = std::abs(value) < std::ldexp(one, least_step) ? least_step : std::ilogb(value) - fraction_bits;
    const int bits = (step - least_step) * one + static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), -step)));
    return sign_bit | (bits < infinity ? bits : infinity);
  }

  std::uint16_t bits_;
};

using Float16 = Half<5>;   ///< IEEE 754 binary16.
using BFloat16 = Half<8>;  ///< The upper half of a `float`.

/// Either of those.
template <class T>
concept HalfFloat = std::is_same_v<std::remove_cv_t<T>, Float16> || std::is_same_v<std::remove_cv_t<T>, BFloat16>;

}  // namespace tenloom
