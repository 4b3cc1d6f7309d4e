#include "edsl/scalar.hpp"

#include <fmt/format.h>

#include <limits>

namespace tenloom {

Scalar Scalar::lowest(DType type) {
  return visit_dtype(type, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    if constexpr (Limits::has_infinity)
      return of(type, -Limits::infinity());
    else
      return of(type, Limits::min());
  });
}

Scalar Scalar::highest(DType type) {
  return visit_dtype(type, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    return of(type, Limits::has_infinity ? Limits::infinity() : Limits::max());
  });
}

std::string to_string(const Scalar& scalar) {
  std::string text = visit_dtype(scalar.type, [&]<class T>(T) { return fmt::to_string(scalar.as<T>()); });
  if (is_float(scalar.type) && text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return text;
}

}  // namespace tenloom
