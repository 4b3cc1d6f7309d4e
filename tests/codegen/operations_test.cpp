// Every scalar operation on every pair of edge values, as scalars and as vectors, through both back ends.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <limits>

#include "edsl/op.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/harness.hpp"

namespace tenloom::testing {
namespace {

const std::vector<DType> all_types = {boolean, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64};

template <class T>
std::vector<T> extreme_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values = {Limits::lowest(), Limits::max()};
  if constexpr (std::is_floating_point_v<T>) {
    for (const double size : {0.0, 0.5, 1.0, 1.5, 2.5, 7.0, 127.9, 128.0, 256.0, 65536.0, 0x1p31, 0x1p32, 0x1p63,
                              0x1p64, 1e-40, HUGE_VAL}) {
      values.insert(values.end(), {static_cast<T>(size), static_cast<T>(-size)});
    }
    values.push_back(Limits::quiet_NaN());
  } else {
    for (const int value : {0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 63, 64, 100, 300, 70000, -1, -2, -7, -200})
      values.push_back(static_cast<T>(value));
  }
  return values;
}

/// Two arrays that between them hold every pair of edge values.
std::vector<Array> edge_pairs(DType type) {
  return visit_dtype(type, []<class T>(T) {
    std::vector<T> left;
    std::vector<T> right;
    for (const T a : extreme_values<T>()) {
      for (const T b : extreme_values<T>()) {
        left.push_back(a);
        right.push_back(b);
      }
    }
    return std::vector{Array::of({std::ssize(left)}, left), Array::of({std::ssize(left)}, right)};
  });
}

/// The operations that take these operands, either those of the C library or the rest.
std::vector<TenExpr> all_operations(const TenExpr& a, const TenExpr& b, bool from_library) {
  std::vector<TenExpr> results;
  const auto attempt = [&](const auto& make) { error_of([&] { results.push_back(make()); }); };
  for (int number = 0; number < static_cast<int>(Op::truncating_div); ++number) {
    const OpInfo& op = info(static_cast<Op>(number));
    if ((op.op_class == OpClass::library) != from_library) continue;
    if (op.op_class == OpClass::conversion) {
      for (const DType type : all_types) attempt([&] { return apply_elementwise(op.op, {a}, type); });
    } else if (op.arity == 2) {
      attempt([&] { return apply_elementwise(op.op, {a, b}); });
      for (const int literal : {0, 4, 7, -1}) attempt([&] { return apply_elementwise(op.op, {a, Expr(literal)}); });
    } else {
      attempt([&] {
        return op.arity == 1 ? apply_elementwise(op.op, {a}) : op.op == Op::select ? select(a < b, b, a) : fma(a, b, a);
      });
    }
  }
  return results;
}

TEST_CASE("the exact operations give the reference's bits") {
  for (const DType type : all_types) {
    INFO(name_of(type));
    const std::vector<Array> inputs = edge_pairs(type);
    const TenExpr a = placeholder("a", type, {inputs[0].size()});
    const TenExpr b = placeholder("b", type, {inputs[0].size()});
    const Function f("f", {a, b}, all_operations(a, b, false));
    // The counts of pairs are odd, so the last element takes the scalar path.
    CHECK(Harness(f, Harness::Backends::both).fault(inputs) == "");
    CHECK(Harness(Schedule(f)).fault(inputs) == "");
    CHECK(Harness(f, Harness::Backends::llvm, "generic").fault(inputs) == "");
  }
}

TEST_CASE("the math functions agree with the reference, and between back ends to the bit") {
  for (const DType type : {f32, f64}) {
    const TenExpr a = placeholder("a", type, {101});
    const TenExpr b = placeholder("b", type, {101});
    const Function f("f", {a, b}, all_operations(a, b, true));
    CHECK(Harness(f, Harness::Backends::both)
              .fault({random_values(type, {101}, 1), random_values(type, {101}, 2)}, type == f32 ? 5e-7 : 1e-15) == "");
  }
}

TEST_CASE("every reduction gives the reference's bits, along rows, columns and everything, with NaN and ties") {
  for (const DType type : {f32, i32, u8, boolean}) {
    INFO(name_of(type));
    const TenExpr a = placeholder("a", type, {dim("n"), dim("m")});
    const Axis r = reduce_axis("r", dim("n"));
    const Axis c = reduce_axis("c", dim("m"));
    using Reduction = Expr (*)(const Expr&, const std::vector<Axis>&);
    const Reduction total = [](const Expr& value, const std::vector<Axis>& axes) { return sum(value, axes); };
    std::vector<TenExpr> outputs;
    for (const Reduction reduce : {total, Reduction(min), Reduction(max), argmin, argmax}) {
      outputs.push_back(compute("rows", {dim("n")}, [&](const Expr& i) { return reduce(a(i, c), {c}); }));
      outputs.push_back(compute("columns", {dim("m")}, [&](const Expr& j) { return reduce(a(r, j), {r}); }));
      outputs.push_back(compute("all", {}, [&] { return reduce(a(r, c), {r, c}); }));
    }
    const Harness harness(Function("f", {a}, outputs), type == f32 ? Harness::Backends::both : Harness::Backends::llvm);
    for (const auto& [n, m] : {std::pair{0, 3}, {3, 0}, {1, 1}, {5, 37}, {67, 9}, {300, 259}}) {
      INFO(n, " x ", m);
      const Array values = whole_numbers(type, {n, m}, n);
      CHECK(harness.fault({values}, 1e-300) == "");
      if (type != f32 || n * m < 100) continue;
      for (const int at : {41, 43, 99}) values.mutable_values<float>()[at] = NAN;
      CHECK(harness.fault({values}, 1e-300) == "");
    }
  }
}

TEST_CASE("a value that is computed in two places rounds alike in both") {
  const TenExpr a = placeholder("a", f32, {99});
  const TenExpr square = a * a;
  const TenExpr shifted = square + a;
  const Function f("f", {a}, {shifted});
  Schedule inlined(f);
  inlined[square].compute_inline();
  const Array x = random_values(f32, {99}, 3);
  CHECK(first_difference(jit(inlined)(x)[0], jit(Schedule(f))(x)[0]) == "");
}

}  // namespace
}  // namespace tenloom::testing
