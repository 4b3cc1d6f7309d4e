#pragma once

// What a standalone entry point needs to check its arguments. Sizes mean what Size::evaluate says they do.

#include <cstddef>
#include <cstdint>

namespace tenloom::embedded {

/// `CheckedSize` is an integer that remembers whether a step on the way to it overflowed.
struct CheckedSize {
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

/// `Region` is the memory of an argument.
struct Region {
  template <class T, class... Extents>
  explicit Region(const T* data, Extents... extents) : start(reinterpret_cast<std::uintptr_t>(data)), bytes(sizeof(T)) {
    [[maybe_unused]] const auto extend = [this](CheckedSize extent) {
      // A zero is left out of the product, since even an empty array's strides must not overflow.
      bytes = bytes * CheckedSize(extent.value == 0 ? 1 : extent.value, extent.is_natural());
      empty = empty || extent.value == 0;
    };
    (extend(extents), ...);
  }

  bool is_missing() const { return !empty && start == 0; }

  bool overlaps(const Region& other) const {
    if (empty || other.empty) return false;
    return start <= other.start ? other.start - start < static_cast<std::uintptr_t>(bytes.value)
                                : start - other.start < static_cast<std::uintptr_t>(other.bytes.value);
  }

  std::uintptr_t start;
  CheckedSize bytes;  ///< Not valid if an extent is negative.
  bool empty = false;
};

/// `outputs_overlap` says whether one of `arguments`, from `first_output` on, shares a byte with any other.
template <std::size_t Count>
inline bool outputs_overlap(const Region (&arguments)[Count], std::size_t first_output) {
  for (std::size_t output = first_output; output < Count; ++output) {
    for (std::size_t other = 0; other < output; ++other) {
      if (arguments[output].overlaps(arguments[other])) return true;
    }
  }
  return false;
}

}  // namespace tenloom::embedded
