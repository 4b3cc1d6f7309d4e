#pragma once

#include <bit>
#include <cstdint>
#include <string>

#include <tenloom/runtime/dtype.hpp>

namespace tenloom {

/// One value of any element type.
struct Scalar {
  DType type = i64;
  std::uint64_t bits = 0;  ///< An integer or bool widened to 64 bits, or a float widened to a double.

  /// `value` converted to `type` as C++ would.
  template <class T>
  static Scalar of(DType type, T value) {
    return visit_dtype(type, [&]<class Element>(Element) {
      const auto element = static_cast<Element>(value);
      if constexpr (FloatElement<Element>)
        return Scalar{type, std::bit_cast<std::uint64_t>(static_cast<double>(element))};
      else
        return Scalar{type, static_cast<std::uint64_t>(element)};
    });
  }

  /// The least and the greatest value of a type; infinities for floats.
  static Scalar lowest(DType type);
  static Scalar highest(DType type);

  template <class T>
  T as() const {
    if (is_float(type)) return static_cast<T>(std::bit_cast<double>(bits));
    return is_signed(type) ? static_cast<T>(static_cast<std::int64_t>(bits)) : static_cast<T>(bits);
  }

  bool operator==(const Scalar&) const = default;
};

/// The shortest text that reads back as the same value: "3", "0.1", "2.0", "-inf", "true".
std::string to_string(const Scalar& scalar);

}  // namespace tenloom
