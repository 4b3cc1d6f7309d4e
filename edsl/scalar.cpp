#include "edsl/scalar.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "runtime/embedded/float_mode.hpp"

namespace tenloom {

Scalar Scalar::lowest(DType type) {
  if (is_float(type)) return of(type, -HUGE_VAL);
  return visit_dtype(type, [&]<class T>(T) { return of(type, std::numeric_limits<T>::min()); });
}

Scalar Scalar::highest(DType type) {
  if (is_float(type)) return of(type, HUGE_VAL);
  return visit_dtype(type, [&]<class T>(T) { return of(type, std::numeric_limits<T>::max()); });
}

std::string to_string(const Scalar& scalar) {
  const embedded::DefaultFloatMode mode;
  std::string text = visit_dtype(
      scalar.type, [&]<class T>(T) { return fmt::to_string(scalar.as<std::conditional_t<HalfFloat<T>, float, T>>()); });
  if (is_float(scalar.type) && text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return text;
}

}  // namespace tenloom
