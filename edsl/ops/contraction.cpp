#include "edsl/ops/contraction.hpp"

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

#include "edsl/nodes.hpp"

namespace tenloom {

void Contraction::refuse(const std::string& reason, const std::string& help) const {
  throw Error(fmt::format("{} of {} and {}: {}", name, describe(a), describe(b), reason), help);
}

void Contraction::check_types() const {
  if (a.dtype() != b.dtype()) {
    refuse("the types differ", fmt::format("cast one side to {}", name_of(std::max(a.dtype(), b.dtype()))));
  }
  if (a.dtype() == boolean) refuse("it takes numbers", "cast both sides to an integer or float type");
}

Expr Contraction::element(const std::vector<Expr>& in_a, const std::vector<Expr>& in_b,
                          const std::vector<Axis>& axes) const {
  const DType type = is_integer(a.dtype()) && size_of(a.dtype()) <= 2 ? i32 : a.dtype();
  return sum(cast(type, a(in_a)) * cast(type, b(in_b)), axes);
}

}  // namespace tenloom
