#include <doctest/doctest.h>

#include "tests/support/arrays.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/refusals.hpp"

namespace tenloom::testing {
namespace {

struct Product {
  TenExpr a = placeholder("a", f32, {dim("n"), 24});
  TenExpr b = placeholder("b", f32, {24, 40});
  Axis k = reduce_axis("k", 24);
  TenExpr c = compute("c", {dim("n"), 40},
                      [&](const Expr& row, const Expr& column) { return sum(a(row, k) * b(k, column), {k}); });
  Axis i = c.axis(0);
  Axis j = c.axis(1);
  Schedule s{Function("mm", {a, b}, {c})};
};

struct Blur {
  TenExpr image = placeholder("image", f32, {dim("h"), dim("w")});
  TenExpr across = compute("across", {dim("h"), dim("w") - 2},
                           [&](const Expr& y, const Expr& x) { return image(y, x) + image(y, x + 2); });
  TenExpr down = compute("down", {dim("h") - 2, dim("w") - 2},
                         [&](const Expr& y, const Expr& x) { return across(y, x) + across(y + 2, x); });
  Schedule s{Function("blur", {image}, {down})};
};

TEST_CASE_FIXTURE(Product, "a reduction axis is neither parallel nor vectorised") {
  CHECK_REFUSED(s[c].parallel(k), "cannot run axis k of stage c in parallel: k is a reduction axis");
  CHECK_REFUSED(s[c].parallel(k), "i, j can be parallel with no rfactor");
  CHECK_REFUSED(s[c].vectorize(s[c].split(k, 8).second), "ki is a reduction axis");
}

TEST_CASE_FIXTURE(Product, "a stale or foreign axis is refused with what became of it") {
  const auto [io, ii] = s[c].split(i, 4);
  CHECK_REFUSED(s[c].parallel(i), "i was split into io and ii");
  s[c].fuse(ii, j);
  CHECK_REFUSED(s[c].unroll(j), "j was fused into ii_j");
  CHECK_REFUSED(s[c].reorder({io, reduce_axis("z", 3)}), "the loops of c are io, ii_j, k");
  CHECK_REFUSED(s[c].reorder({k, k}), "k is listed twice");
}

TEST_CASE_FIXTURE(Product, "bad factors, marks and fusions are refused") {
  CHECK_REFUSED(s[c].split(i, 0), "a factor is from 1");
  CHECK_REFUSED(s[c].vectorize(i), "its extent n is not a constant");
  CHECK_REFUSED(s[c].unroll(s[c].split(i, 5000).second), "past the limit of 1024");
  CHECK_REFUSED(s[c].fuse(j, k), "one is spatial and the other is a reduction axis");
  CHECK_REFUSED(s[c].fuse(s[c].loop("io"), j), "j is not directly inside io");
  s[c].vectorize(j);
  CHECK_REFUSED(s[c].split(j, 2), "j is already vectorized");
  CHECK_REFUSED(s[a], "it is given, not computed");
  CHECK_REFUSED(s[c].compute_inline(), "it is an output");
}

TEST_CASE_FIXTURE(Product, "a layout must keep elements apart") {
  const TenExpr copy = s[c].cache_read(b);
  CHECK_REFUSED(s[copy].transform_layout({copy.axis(0), copy.axis(1) / 8}),
                "elements that differ in j never share a place");
  CHECK_REFUSED(s[copy].transform_layout({copy.axis(0), copy.axis(1) / 8, copy.axis(1) % 4}), "never share a place");
  CHECK_REFUSED(s[copy].transform_layout({copy.axis(0), j}), "not made of the stage's own axes");
  s[copy].transform_layout({copy.axis(1) / 32, copy.axis(1) / 8 % 4, copy.axis(0), copy.axis(1) % 8});
  CHECK(Harness(s).fault_at({{"n", 5}}) == "");
  CHECK_REFUSED(s[c].cache_read(b), "the stage does not read it");
}

TEST_CASE_FIXTURE(Product, "the tile takes whole loops of any extent, and refuses what it cannot do") {
  Schedule whole = s;
  whole[c].tensorize(i);
  CHECK(occurrences(emit_loops(whole), "tile") == 1);
  CHECK(Harness(whole).fault_at({{"n", 17}}) == "");

  Schedule transposed = s;
  const TenExpr copy = transposed[c].cache_read(b);
  transposed[copy].transform_layout({copy.axis(1), copy.axis(0)});
  transposed[c].tensorize(i);
  CHECK_REFUSED(jit(transposed), "one factor must be contiguous along the last spatial loop");
  transposed[copy].compute_at(c, j);
  CHECK_REFUSED(jit(transposed), "that loop is tensorized");

  s[c].tensorize(s[c].split(i, 6).first);
  CHECK_REFUSED(jit(s), "do not form a rectangle");
}

TEST_CASE("reduction loops that do not merge reach the tile as a list of blocks") {
  const TenExpr x = placeholder("x", f32, {5, 9, 30});
  const TenExpr w = placeholder("w", f32, {8, 5, 3, 3});
  const TenExpr flat = compute("flat", {1, 5, 9, 30},
                               [&](const Expr&, const Expr& c, const Expr& y, const Expr& z) { return x(c, y, z); });
  const TenExpr y = conv2d_nchw(flat, w);
  Schedule s(Function("direct", {x, w}, {y}));
  s[y].reorder({y.axis("y"), y.axis("o"), y.axis("x"), y.axis("r"), y.axis("s"), y.axis("c")}).tensorize(y.axis("o"));
  CHECK(occurrences(emit_loops(s), "_blocks") > 0);
  CHECK(Harness(s, Harness::Backends::both).fault_at() == "");
}

TEST_CASE_FIXTURE(Product, "spatial loops inside a reduction accumulate in registers, and the interior has no masks") {
  const auto [io, ii] = s[c].split(i, 4);
  const auto [jo, ji] = s[c].split(j, 8);
  s[c].reorder({io, jo, k, ii, ji}).vectorize(ji);
  const std::string llvm = emit_llvm(s, {.target = "avx2"});
  CHECK(occurrences(llvm, "alloca") == 0);
  CHECK(occurrences(llvm, "masked") == 0);
  CHECK(Harness(s).fault_at({{"n", 7}}) == "");
}

TEST_CASE_FIXTURE(Blur, "a stage at a loop holds only that iteration's part") {
  const auto [yo, yi] = s[down].split(down.axis(0), 8);
  const auto [xo, xi] = s[down].split(down.axis(1), 256);
  s[down].reorder({yo, xo, yi, xi}).parallel(yo).vectorize(xi);
  s[across].compute_at(down, xo).vectorize(across.axis(1));
  const Harness harness(s, Harness::Backends::both);
  for (const auto& [h, w] : {std::pair{2, 2}, {3, 3}, {10, 258}, {11, 259}, {29, 600}})
    CHECK(harness.fault_at({{"h", h}, {"w", w}}) == "");
  CHECK(harness.kernel().scratch_bytes({Array(f32, {2000, 2000})}, {.threads = 1}) <= 10 * 256 * 4 + 64);
}

TEST_CASE_FIXTURE(Blur, "a place that misses a consumer is refused, with the legal ones") {
  const TenExpr both =
      compute("both", down.shape(), [&](const Expr& y, const Expr& x) { return down(y, x) + across(y, x); });
  Schedule diamond(Function("f", {image}, {both}));
  diamond[across].compute_at(both, both.axis(1));
  CHECK_REFUSED(jit(diamond), "down reads it outside that loop");
  diamond[down].compute_at(both, both.axis(0));
  CHECK_REFUSED(jit(diamond), "compute_root(), compute_inline(), compute_at(both, i)");
  diamond[across].compute_at(both, both.axis(0));
  CHECK(Harness(diamond).fault_at({{"h", 9}, {"w", 7}}) == "");
  diamond[down].compute_at(across, across.axis(0));
  CHECK_REFUSED(jit(diamond), "reads it outside that loop");
}

TEST_CASE_FIXTURE(Blur, "a vector loop must turn out short wherever its stage ends up") {
  s[across].vectorize(across.axis(1));
  CHECK_REFUSED(jit(s), "cannot vectorize axis j of stage across: its extent w - 2 is not a constant");
}

}  // namespace
}  // namespace tenloom::testing
