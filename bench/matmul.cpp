#include "bench/matmul.hpp"

#include <fmt/core.h>

#include "bench/arrays.hpp"
#include "bench/openblas.hpp"
#include "bench/schedules.hpp"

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

Program program_of(const Matmul& product) {
  if (product.schedule.empty()) return define(product);
  const std::string name = "matmul_" + product.schedule;
  if (product.symbolic) return load_schedule(name);
  return load_schedule(name, {{"rows", product.m}, {"depth", product.k}, {"columns", product.n}});
}

std::string name_of(const Matmul& product) {
  std::string name = fmt::format("matmul {}x{}x{}", product.m, product.k, product.n);
  if (product.type == f64) name += " f64";
  if (!product.schedule.empty()) name += " " + product.schedule;
  if (product.symbolic) name += " symbolic";
  return name;
}

Problem prepare(const Matmul& product) {
  const Array a = random_array(product.type, {product.m, product.k}, 1);
  const Array b = random_array(product.type, {product.k, product.n}, 2);
  return {.program = program_of(product), .inputs = {a, b}, .peers = {openblas_matmul(a, b)}};
}

}  // namespace

Row matmul_row(const Matmul& product) {
  return {.family = product.schedule.empty() ? "matmul" : "scheduled",
          .name = name_of(product),
          .type = product.type,
          .flops = 2.0 * product.m * product.k * product.n,
          .prepare = [product] { return prepare(product); }};
}

}  // namespace tenloom::bench
