// The smallest program: it adds two vectors of any length.

#include <algorithm>
#include <cstdio>
#include <vector>

#include <tenloom/tenloom.hpp>

using namespace tenloom;

int main() {
  const DimExpr n = dim("n");
  const TenExpr a = placeholder("a", f32, {n});
  const TenExpr b = placeholder("b", f32, {n});
  const TenExpr c = compute("c", {n}, [&](const Expr& i) { return a(i) + b(i); });
  const Kernel add = jit(Function("add", {a, b}, {c}));

  const Array total = add(Array::of<float>({3}, {1, 2, 3}), Array::of<float>({3}, {10, 20, 30}))[0];
  for (const float value : total.values<float>()) std::printf("%g\n", value);
  return std::ranges::equal(total.values<float>(), std::vector<float>{11, 22, 33}) ? 0 : 1;
}
