#include <doctest/doctest.h>
#include <fmt/format.h>

#include "tests/support/arrays.hpp"
#include "tests/support/harness.hpp"

namespace tenloom::testing {
namespace {

TenExpr product_of(const TenExpr& a, const TenExpr& b, const std::string& name = "c") {
  const Axis k = reduce_axis("k", a.shape()[1]);
  return compute(name, {a.shape()[0], b.shape()[1]},
                 [&](const Expr& i, const Expr& j) { return sum(a(i, k) * b(k, j), {k}); });
}

Function product_function(DType type, const DimExpr& rows, const DimExpr& depth, const DimExpr& columns) {
  const TenExpr a = placeholder("a", type, {rows, depth});
  const TenExpr b = placeholder("b", type, {depth, columns});
  return {"mm", {a, b}, {product_of(a, b)}};
}

/// Each side of the edges of vectors, tiles and blocks, along one extent at a time.
std::vector<std::array<std::int64_t, 3>> awkward_sizes() {
  std::vector<std::array<std::int64_t, 3>> sizes;
  for (const std::int64_t edge : {1, 4, 6, 8, 12, 16, 24, 32, 64, 96, 128, 256, 512, 1024}) {
    for (const std::int64_t size : {edge - 1, edge, edge + 1}) {
      sizes.insert(sizes.end(), {{size, 9, 19}, {7, size, 17}, {13, 5, size}});
    }
  }
  sizes.insert(sizes.end(), {{0, 0, 0}, {1, 1, 1}, {1, 70, 1}, {131, 515, 133}, {67, 1030, 49}});
  return sizes;
}

TEST_CASE("one symbolic product is right at every awkward size, with the same bits everywhere") {
  for (const DType type : {f32, f64}) {
    const Function mm = product_function(type, dim("m"), dim("k"), dim("n"));
    CHECK(occurrences(emit_loops(mm), "tile") > 0);
    const Harness harness(mm, both);
    for (const auto& [m, k, n] : awkward_sizes()) {
      INFO(fmt::format("{} {}x{}x{}", name_of(type), m, k, n));
      CHECK(harness.fault_at({{"m", m}, {"k", k}, {"n", n}}) == "");
    }
  }
}

TEST_CASE("products of fixed awkward sizes are right, with the same bits everywhere") {
  std::vector<TenExpr> inputs;
  std::vector<TenExpr> outputs;
  for (const auto& [m, k, n] : awkward_sizes()) {
    const std::string name = fmt::format("{}x{}x{}", m, k, n);
    inputs.push_back(placeholder(fmt::format("a{}", inputs.size()), f32, {m, k}));
    inputs.push_back(placeholder(fmt::format("b{}", inputs.size()), f32, {k, n}));
    outputs.push_back(product_of(inputs.end()[-2], inputs.back(), name));
  }
  const Function all("all", inputs, outputs);
  for (const std::string& target : runnable_targets()) {
    INFO(target);
    CHECK(Harness(all, target == runnable_targets()[0] ? both : Harness::Backends::llvm, target).fault_at() == "");
  }
}

TEST_CASE("the tile serves any transposition, batch and epilogue") {
  const DimExpr batch = 3;
  for (int form = 0; form < 16; ++form) {
    INFO("form ", form);
    const DimExpr m = (form & 8) != 0 ? dim("m") : 150;
    const DimExpr n = 139;
    const DimExpr depth = 600;
    const auto order = [&](int bit, const auto& x, const auto& y) {
      return (form & bit) != 0 ? std::vector{y, x} : std::vector{x, y};
    };
    const TenExpr a = placeholder("a", f32, ShapeExpr{batch} + order(1, m, depth));
    const TenExpr b = placeholder("b", f32, order(2, depth, n));
    const TenExpr bias = placeholder("bias", f32, {n});
    const Axis k = reduce_axis("k", depth);
    const TenExpr c = compute("c", ShapeExpr{batch} + order(4, m, n), [&](const Expr& q, const Expr& u, const Expr& v) {
      const std::vector<Expr> at = order(4, u, v);
      const std::vector<Expr> in_a = order(1, at[0], Expr(k));
      return relu(sum(a(q, in_a[0], in_a[1]) * b(order(2, Expr(k), at[1])), {k}) + bias(at[1]));
    });
    const Function f("f", {a, b, bias}, {c});
    CHECK(occurrences(emit_loops(f), "tile") > 0);
    CHECK(Harness(f).fault_at((form & 8) != 0 ? std::vector<DimensionValue>{{"m", 41}}
                                              : std::vector<DimensionValue>{}) == "");
  }
}

TEST_CASE("a constant factor is packed when the kernel is built, and the epilogue needs no memory") {
  const TenExpr x = placeholder("x", f32, {40, 700});
  const TenExpr w = constant("w", whole_numbers(f32, {700, 300}, 7));
  const Function dense("dense", {x}, {relu(matmul(x, w) + constant("bias", whole_numbers(f32, {300}, 8)))});
  const Harness harness(dense, both);
  CHECK(harness.fault_at() == "");
  CHECK(harness.kernel().scratch_bytes({Array(f32, {40, 700})}) <= 64);
}

TEST_CASE("a producer is computed as its consumer packs it") {
  const TenExpr a = placeholder("a", f32, {600, 100});
  const TenExpr b = placeholder("b", f32, {100, 200});
  const Function f("f", {a, b}, {matmul(a, relu(b))});
  const Harness harness(f);
  CHECK(harness.fault_at() == "");
  CHECK(harness.kernel().scratch_bytes({Array(f32, {600, 100}), Array(f32, {100, 200})}, {.threads = 1}) <
        2 * 100 * 200 * 4);
}

TEST_CASE("a register tile by hand is right with tails, with and without the runtime's kernel") {
  const Function mm = product_function(f32, dim("m"), dim("k"), dim("n"));
  const TenExpr c = mm["c"];
  for (const bool on_the_tile : {false, true}) {
    Schedule s(mm);
    const auto [io, ii] = s[c].split(c.axis(0), 6);
    const auto [jo, ji] = s[c].split(c.axis(1), 16);
    const auto [ko, ki] = s[c].split(c.axis("k"), 32);
    s[c].reorder({jo, ko, io, ki, ii, ji}).parallel(jo);
    if (on_the_tile)
      s[c].tensorize(ki);
    else
      s[c].unroll(ii).vectorize(ji);
    const TenExpr packed = s[c].cache_read(mm["b"]);
    const Axis k = packed.axis(0);
    const Axis j = packed.axis(1);
    s[packed].transform_layout({j / 16, k, j % 16}).compute_at(c, ko).vectorize(j);
    const Harness harness(s, both);
    for (const auto& [m, depth, n] : awkward_sizes()) {
      INFO(fmt::format("{}x{}x{}", m, depth, n));
      if (m + depth + n < 200) CHECK(harness.fault_at({{"m", m}, {"k", depth}, {"n", n}}) == "");
    }
  }
}

}  // namespace
}  // namespace tenloom::testing
