#pragma once

// How a standalone entry point works out sizes. They mean what Size::evaluate says they do.

#include <cstdint>

namespace tenloom::embedded {

/// `CheckedSize` is an integer that remembers whether a step on the way to it overflowed.
struct CheckedSize {
  CheckedSize() = default;
  CheckedSize(std::int64_t number, bool is_valid = true) : value(number), valid(is_valid) {}

  bool is_natural() const { return valid && value >= 0; }

  CheckedSize operator+(CheckedSize other) const {
    std::int64_t sum = 0;
    const bool overflows = __builtin_add_overflow(value, other.value, &sum);
    return {sum, valid && other.valid && !overflows};
  }

  CheckedSize operator*(CheckedSize other) const {
    std::int64_t product = 0;
    const bool overflows = __builtin_mul_overflow(value, other.value, &product);
    return {product, valid && other.valid && !overflows};
  }

  std::int64_t value;
  bool valid;
};

/// `checked_divide` floors, and gives 0 for a zero divisor.
inline CheckedSize checked_divide(CheckedSize a, CheckedSize b) {
  if (b.value == 0 || b.value == -1) return a * b;  // The processor's division traps on both.
  const bool rounded_up = a.value % b.value != 0 && (a.value < 0) != (b.value < 0);
  return {a.value / b.value - (rounded_up ? 1 : 0), a.valid && b.valid};
}

/// `checked_modulo` has the sign of the divisor, and gives 0 for a zero divisor.
inline CheckedSize checked_modulo(CheckedSize a, CheckedSize b) {
  const std::int64_t rest = b.value == 0 || b.value == -1 ? 0 : a.value % b.value;
  return {rest != 0 && (rest < 0) != (b.value < 0) ? rest + b.value : rest, a.valid && b.valid};
}

/// `checked_min` is valid only if both sides are.
inline CheckedSize checked_min(CheckedSize a, CheckedSize b) {
  return {a.value < b.value ? a.value : b.value, a.valid && b.valid};
}

/// `checked_max` is valid only if both sides are.
inline CheckedSize checked_max(CheckedSize a, CheckedSize b) {
  return {a.value < b.value ? b.value : a.value, a.valid && b.valid};
}

}  // namespace tenloom::embedded
