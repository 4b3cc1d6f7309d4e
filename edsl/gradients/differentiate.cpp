#include <tenloom/edsl/differentiate.hpp>
#include <tenloom/runtime/error.hpp>

namespace tenloom {

std::vector<TenExpr> differentiate(const TenExpr&, const std::vector<TenExpr>&, const DifferentiateOptions&) {
  throw Error("differentiate is not built yet");
}

}  // namespace tenloom
