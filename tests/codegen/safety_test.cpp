// "No stray access", in compiled code.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "tests/support/allocations.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/guarded.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/refusals.hpp"

namespace tenloom::testing {
namespace {

std::vector<Kernel> every_way(const Function& function) {
  return {jit(function), jit(Schedule(function)), jit(function, {.backend = Backend::cpp})};
}

TEST_CASE("an index from data is checked as it runs, but only where its read is used") {
  const TenExpr table = placeholder("table", f32, {5});
  const TenExpr pick = placeholder("pick", i64, {dim("n")});
  const TenExpr y = compute("y", {dim("n")}, [&](const Expr& i) { return select(pick(i) == 99, -1, table(pick(i))); });
  const Array values = guarded_input(Array::of<float>({5}, {10, 11, 12, 13, 14}), Edge::end);
  for (const Kernel& kernel : every_way(Function("f", {table, pick}, {y}))) {
    std::vector<std::int64_t> picks = {4, 0, 99, 1, 2, 3, 99};
    CHECK(first_difference(kernel(values, Array::of({7}, picks))[0],
                           Array::of<float>({7}, {14, 10, -1, 11, 12, 13, -1})) == "");
    for (const std::int64_t stray : {5L, -1L, INT64_MAX, INT64_MIN}) {
      for (const int place : {1, 6}) {
        std::vector<std::int64_t> bad = picks;
        bad[place] = stray;
        CHECK_REFUSED(
            kernel(values, Array::of({7}, bad)),
            "y reads table out of bounds: axis 0 has extent 5, and the index reaches " + std::to_string(stray));
      }
    }
  }
}

TEST_CASE("a check inside a reduction is as lazy as the reduction, and survives inlining and packing") {
  const TenExpr table = placeholder("table", f32, {4, 8});
  const TenExpr pick = placeholder("pick", i32, {3});
  const TenExpr w = placeholder("w", f32, {8, 20});
  const Axis k = reduce_axis("k", 8);
  const auto row_product = [&](const Expr& i, const Expr& j) { return sum(table(pick(i), k) * w(k, j), {k}); };
  const TenExpr lazy = compute(
      "lazy", {3, 20}, [&](const Expr& i, const Expr& j) { return select(pick(i) != 7, row_product(i, j), 0); });
  const TenExpr eager = compute("eager", {3, 20}, row_product);
  const auto inputs = [](int middle) {
    return std::vector{whole_numbers(f32, {4, 8}, 1), Array::of<int>({3}, {3, middle, 0}),
                       whole_numbers(f32, {8, 20}, 2)};
  };
  CHECK(Harness(Function("f", {table, pick, w}, {lazy})).fault(inputs(7)) == "");
  CHECK_REFUSED(jit(Function("f", {table, pick, w}, {lazy})).run(inputs(4)), "reads table out of bounds");

  const Function f("f", {table, pick, w}, {eager + 1});
  Schedule inlined(f);
  inlined[eager].compute_inline();
  CHECK(Harness(f).fault(inputs(2)) == "");
  CHECK_REFUSED(jit(f).run(inputs(7)), "reads table out of bounds");
  CHECK_REFUSED(jit(inlined).run(inputs(7)), "eager reads table out of bounds");
}

TEST_CASE("a call whose sizes are too small for a read is refused, and writes nothing") {
  const TenExpr signal = placeholder("signal", f32, {dim("n")});
  const TenExpr doubled = signal * 2;
  const TenExpr y = compute("y", {3}, [&](const Expr& i) { return doubled(i + 2); });
  for (const Kernel& kernel : every_way(Function("f", {signal}, {y}))) {
    const Array out = guarded_output(f32, {3}, Edge::end);
    CHECK_REFUSED(kernel.into({Array(f32, {4})}, {out}), "out of bounds");
    CHECK(std::ranges::all_of(out.values<float>(), [](float value) { return std::isnan(value); }));
    kernel.into({Array::of<float>({5}, {0, 1, 2, 3, 4})}, {out});
    CHECK(first_difference(out, Array::of<float>({3}, {4, 6, 8})) == "");
  }
}

TEST_CASE("an index that its type or a clamp keeps in range needs no check") {
  const TenExpr table = placeholder("table", f32, {256});
  const TenExpr bytes = placeholder("bytes", u8, {37});
  const TenExpr words = placeholder("words", i32, {37});
  const Function f(
      "f", {table, bytes, words},
      {compute("y", {37}, [&](const Expr& i) { return table(bytes(i)) + table(clamp(words(i), 0, 255)); })});
  CHECK(occurrences(emit_llvm(f), "fault") == 0);
  CHECK(Harness(f, Harness::Backends::both).fault_at() == "");
}

TEST_CASE("a missing C++ compiler is named") {
  const TenExpr a = placeholder("a", f32, {4});
  const char* before = std::getenv("CXX");
  const std::string saved = before ? before : "";
  setenv("CXX", "/no/such/compiler", 1);
  CHECK_REFUSED(jit(Function("f", {a}, {a + 1}), {.backend = Backend::cpp}), "/no/such/compiler");
  before ? setenv("CXX", saved.c_str(), 1) : unsetenv("CXX");
}

TEST_CASE("a warm call with threads and scratch allocates nothing") {
  const TenExpr a = placeholder("a", f32, {dim("n"), 256});
  const TenExpr b = placeholder("b", f32, {256, 128});
  const Kernel kernel = jit(Function("f", {a, b}, {matmul(a, b)}), {.threads = 2});
  const Array x(f32, {2000, 256});
  const Array y(f32, {256, 128});
  const std::vector<Array> out = kernel(x, y);
  const std::int64_t before = allocations();
  kernel.into({x, y}, out);
  CHECK(allocations() == before);
}

TEST_CASE("a long chain of stages compiles, and its scratch does not grow with it") {
  const TenExpr x = placeholder("x", i32, {1000});
  TenExpr chain = x;
  for (int step = 0; step < 300; ++step)
    chain = compute("step", {1000}, [&](const Expr& i) { return chain(i) + chain(999 - i) / 2; });
  const Harness harness(Function("f", {x}, {chain}));
  CHECK(harness.fault_at() == "");
  CHECK(harness.kernel().scratch_bytes({Array(i32, {1000})}) < 3 * 4000);
}

}  // namespace
}  // namespace tenloom::testing
