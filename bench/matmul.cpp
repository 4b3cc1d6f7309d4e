#include "bench/matmul.hpp"

#include <fmt/core.h>

#include "bench/arrays.hpp"
#include "bench/openblas.hpp"

namespace tenloom::bench {
namespace {

/// Written with `compute`, not the operator, to show that a user's own definition gets the fast path.
Function define(const Matmul& product) {
  const auto size = [&](const char* name, std::int64_t value) { return product.symbolic ? dim(name) : DimExpr(value); };
  const DimExpr rows = size("rows", product.m);
  const DimExpr depth = size("depth", product.k);
  const DimExpr columns = size("columns", product.n);
  const TenExpr a = placeholder("a", product.type, {rows, depth});
  const TenExpr b = placeholder("b", product.type, {depth, columns});
  const Axis k = reduce_axis("k", depth);
  const TenExpr c =
      compute("c", {rows, columns}, [&](const Expr& i, const Expr& j) { return sum(a(i, k) * b(k, j), {k}); });
  return Function("product", {a, b}, {c});
}

Problem prepare(const Matmul& product) {
  const Array a = random_array(product.type, {product.m, product.k}, 1);
  const Array b = random_array(product.type, {product.k, product.n}, 2);
  return {.function = define(product), .inputs = {a, b}, .peers = {openblas_matmul(a, b)}};
}

}  // namespace

Row matmul_row(const Matmul& product) {
  return {.family = "matmul",
          .name = fmt::format("matmul {}x{}x{}{}{}", product.m, product.k, product.n, product.type == f64 ? " f64" : "",
                              product.symbolic ? " symbolic" : ""),
          .type = product.type,
          .flops = 2.0 * product.m * product.k * product.n,
          .prepare = [product] { return prepare(product); }};
}

}  // namespace tenloom::bench
