// One matrix product, scheduled by the compiler and by hand, and compiled both ways.

#include <cstdio>
#include <numeric>

#include <tenloom/tenloom.hpp>

using namespace tenloom;

int main() {
  const DimExpr n = dim("n");
  const TenExpr a = placeholder("a", f32, {n, 256});
  const TenExpr b = placeholder("b", f32, {256, 128});
  const Axis k = reduce_axis("k", 256);
  const TenExpr c = compute("c", {n, 128}, [&](const Expr& i, const Expr& j) { return sum(a(i, k) * b(k, j), {k}); });
  const Function mm("mm", {a, b}, {c});

  Schedule s(mm);
  const auto [io, ii] = s[c].split(c.axis(0), 6);
  const auto [jo, ji] = s[c].split(c.axis(1), 16);
  s[c].reorder({io, jo, k, ii, ji}).unroll(ii).vectorize(ji).parallel(io);
  std::puts(emit_loops(s).c_str());

  const Array x(f32, {100, 256});
  const Array y(f32, {256, 128});
  std::ranges::fill(x.mutable_values<float>(), 0.5F);
  std::iota(y.mutable_values<float>().begin(), y.mutable_values<float>().end(), 0.0F);

  const float expected = evaluate(mm, {x, y})[0].values<float>().back();
  bool right = check(mm).verdict() == Verdict::proved && check(s).verdict() == Verdict::proved;
  for (const Kernel& kernel : {jit(mm), jit(s), jit(s, {.backend = Backend::cpp})}) {
    const float corner = kernel(x, y)[0].values<float>().back();
    std::printf("c[99, 127] = %.1f, and the reference has %.1f\n", corner, expected);
    right &= corner == expected;
  }
  return right ? 0 : 1;
}
