// What the primitives are for: the work, the memory and the instructions that each saves, and what each refuses.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "codegen/compile.hpp"
#include "codegen/print_loops.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/refusals.hpp"

namespace tenloom::testing {
namespace {

Schedule scheduled(const std::string& definition, const std::string& steps) {
  return *parse(fmt::format("{}\nschedule f {{ {} }}", definition, steps)).back().schedule();
}

const char* const blurs = R"(def f(a: f32[h, w]) -> y {
  s[r: h, c: w - 2] = a[r, c] + a[r, c + 2]
  t[r: h - 2, c: w - 2] = s[r, c] + s[r + 2, c]
  y[i: h - 4, j: w - 2] = t[i, j] - t[i + 2, j]
})";

TEST_CASE("a chain of stencils runs in a few lines of memory") {
  const Schedule s = scheduled(blurs, R"(y.split(i, 32) -> io, ii; y.parallel(io)
                                         s.compute_at(y, ii); s.store_at(y, io); t.compute_at(y, ii); t.store_at(y, io))");
  const Harness harness(s, both);
  for (const int height : {4, 5, 36, 37, 101}) CHECK(harness.fault_at({{"h", height}, {"w", 21}}) == "");
  CHECK(occurrences(emit_loops(s), "% 4") > 0);
  CHECK(harness.kernel().scratch_bytes({Array(f32, {500, 1002})}, {.threads = 1}) <= (8 + 4) * (4000 + 64));
}

TEST_CASE("a rolling buffer is refused across threads, and outside its stage's loops") {
  CHECK_REFUSED(scheduled(blurs, "y.parallel(i); t.compute_at(y, i); t.store_root()"), "i is parallel and further in");
  CHECK_REFUSED(scheduled(blurs, "t.compute_at(y, i); t.store_at(y, j)"), "it is not computed inside that loop");
}

TEST_CASE("an axis that cancels has no say in which reduction a stage schedules") {
  const Schedule s = scheduled(
      "def f(a: f32[4, 4]) -> y { y[i: 4, j: 4] = sum(p: 4, a[p + i - i, j]) + sum(q: 4, a[q, j] * a[i, q]) }",
      "y.split(q, 2)");
  CHECK(Harness(s, both).fault_at({}) == "");
}

TEST_CASE("the automatic scheduler fuses no multiply-add across stages") {
  const char* const program = R"(def f(a: f32[n], b: f32[n]) -> y, t {
    t = a * b
    p = a * b
    y = p - t
  })";
  const Array a = random_values(f32, {37}, 1);
  const Schedule automatic = auto_schedule(parse(program).back().function());
  for (const Schedule& s : {scheduled(program, "auto_rest()"), *parse(to_text(automatic)).back().schedule()}) {
    CHECK(Harness(s, both).fault({a, a}) == "");
    CHECK(occurrences(emit_loops(s), "fma") == 0);
  }
}

TEST_CASE("a reordered f32 sum still agrees with the reference once it is widened") {
  const Schedule s =
      scheduled("def f(a: f32[n]) -> z { y[] = sum(k: n, a[k]); z = f64(y) }", "y.split(k, 4); y.rfactor(ki)");
  const Array a = random_values(f32, {999}, 1);
  CHECK(compare_with_reference(s, std::vector{a}) == "");
}

TEST_CASE("refusals name where a loop went, and who shares loops with whom") {
  CHECK_REFUSED(
      scheduled("def f(a: f32[4, 4]) -> y { y[i: 4] = sum(k: 4, a[i, k]) }", "y.cache_write() -> l; y.unroll(k)"),
      "cache_write moved it to stage l");
  const char* const siblings = "def f(a: i32[n]) -> y, z { t = a + 1; y = t * 2; z = t + 3 }";
  CHECK_REFUSED(scheduled(siblings, "z.compute_with(y, i); y.compute_with(z, i)"), "z is already computed with y");
  CHECK_REFUSED(scheduled(siblings, "z.compute_with(y, i); t.compute_at(y, i)"), "cannot share a producer");
}

TEST_CASE("splits whose factors overflow together are refused at the one that does it") {
  CHECK_REFUSED(scheduled("def f(a: f32[n]) -> y { y = a + 1 }",
                          "y.split(i, 2147483647); y.split(io, 2147483647); y.split(ioo, 9)"),
                "cannot split axis ioo of stage y by 9");
}

TEST_CASE("the bounds of scattered reads stay small through a chain of attached stages") {
  const Schedule s = scheduled(R"(def f(a: i32[n]) -> y {
  s[i: n] = a[i] + 1
  t[i: n] = s[i] + s[n - 1 - i] + s[i / 2] + s[(3 * i + 1) % n]
  u[i: n] = t[i] + t[n - 1 - i] + t[i / 3] + t[min(n - 1, 2 * i)]
  y[i: n, j: n] = u[i] + u[j] + u[(i + j) / 2] + u[(2 * i + 1) % n] + u[max(0, j - i)]
})",
                               "u.compute_at(y, j); t.compute_at(y, j); s.compute_at(t, i)");
  CHECK(emit_loops(s).size() < 3000);
  CHECK(Harness(s).fault_at({{"n", 11}}) == "");
}

TEST_CASE("siblings share loops only if that cannot change them") {
  const char* const pair = "def f(a: f32[m, n]) -> y, z, u { y = a + 1; z = a * 2; t = y * 3; u = t + 1 }";
  CHECK(
      Harness(scheduled(pair,
                        "y.tile(i, j, 4, 8); y.fuse(io, jo) -> p; y.parallel(p); z.compute_with(y, p); z.vectorize(j)"),
              both)
          .fault_at({{"m", 9}, {"n", 21}}) == "");
  CHECK_REFUSED(scheduled(pair, "u.compute_with(y, i)"), "one of them needs the other to be finished first");
  CHECK_REFUSED(scheduled(pair, "y.split(i, 4); y.reorder(ii, io); z.compute_with(y, ii)"), "not a whole box of y");
  CHECK_REFUSED(scheduled(blurs, "s.compute_with(t, r)"), "their shapes [h, w - 2] and [h - 2, w - 2] differ");
}

TEST_CASE("mean and variance in one pass go through rfactor, over threads and lanes") {
  const char* const moments = R"(def f(a: f64[n]) -> mean, variance {
    mean, variance[] = let(t = reduce(k: n, [f64(1), a[k], f64(0)], [0, 0, 0], [p, x, s, q, y, r] ->
                                      let(both = max(p + q, 1), d = y - x, [p + q, x + d * q / both, s + r + d * d * p * q / both])),
                           [t[1], t[2] / t[0]])
  })";
  const Schedule s = scheduled(moments, R"(mean.split(k, 256) -> ko, ki; mean.rfactor(ko) -> blocks; blocks.parallel(ko)
                                           blocks.split(ki, 8) -> step, lane; blocks.rfactor(lane) -> lanes
                                           lanes.vectorize(lane); lanes.compute_at(blocks, ko))");
  std::vector<double> values;
  for (int i = 0; i < 1001; ++i) values.push_back(1e9 + i);
  const Harness harness(s, both);
  CHECK(harness.fault({Array::of({1001}, values)}, 1e-9) == "");
  const std::vector<Array> out = harness.kernel()(Array::of({1001}, values));
  CHECK(out[0].values<double>()[0] == doctest::Approx(1e9 + 500).epsilon(1e-14));
  CHECK(out[1].values<double>()[0] == doctest::Approx((1001.0 * 1001 - 1) / 12).epsilon(1e-9));
}

TEST_CASE("rfactor and cache_write refuse what would be left hanging") {
  const char* const total = "def f(a: f32[n, 8]) -> y { t = a * 2; y[j: 8] = sum(k: n, t[k, j]) }";
  CHECK_REFUSED(scheduled(total, "y.rfactor(j)"), "j is not a reduction axis");
  CHECK_REFUSED(scheduled(total, "y.split(k, 4); y.unroll(ki); y.rfactor(ko)"), "ki is unrolled");
  CHECK_REFUSED(scheduled(total, "t.compute_at(y, k); y.cache_write()"), "k computes t");
}

TEST_CASE("auto_rest sends the stages that were left to the tile") {
  const char* const layer =
      "def f(a: f32[m, 40], b: f32[40, 50]) -> y { t = a + 1; p = matmul(t, b); y[i: m] = max(k: 50, p[i, k]) }";
  for (const char* steps : {"y.parallel(i); auto_rest()", "auto_rest(); t.compute_inline()",
                            "t.transform_layout([i, j] -> [j / 8, i, j % 8]); auto_rest()"}) {
    INFO(steps);
    CHECK(occurrences(emit_loops(scheduled(layer, steps)), "tile") > 0);
    CHECK(Harness(scheduled(layer, steps)).fault_at({{"m", 13}}) == "");
  }
}

/// Checks the results, and that the code has no access of a single element and no mask.
void check_all_vectors(const std::string& definition, const std::string& steps) {
  INFO(definition);
  const Schedule s = scheduled(definition, steps);
  CHECK(Harness(s, both).fault_at() == "");
  const std::string code = to_string(loops::compile(s, target_named("avx2"), false));
  INFO(code);
  CHECK(occurrences(code, " if ") == 0);
  CHECK(occurrences(code, " a[") + occurrences(code, "(a[") + occurrences(code, " y[") == occurrences(code, " +: "));
}

TEST_CASE("reversals, strides, interleavings and transpositions stay in vectors") {
  const char* const by_8 = "y.split(i, 8); y.vectorize(ii)";
  check_all_vectors("def f(a: f32[64]) -> y { y[i: 64] = a[63 - i] }", by_8);
  check_all_vectors("def f(a: f32[192]) -> y { y[i: 64] = a[3 * i] + a[3 * i + 2] - a[2 * i + 1] }", by_8);
  check_all_vectors("def f(a: u8[3, 64]) -> y { y[i: 64, c: 3] = a[c, i] + 1 }",
                    "y.split(i, 32); y.vectorize(ii); y.unroll(c)");
  check_all_vectors("def f(a: f32[16, 24]) -> y { y[i: 24, j: 16] = a[j, i] }",
                    "y.tile(i, j, 8, 8); y.unroll(ii); y.vectorize(ji)");
  check_all_vectors("def f(a: f32[16, 24]) -> y { y[i: 24, j: 16] = a[j, i] }",
                    "y.tile(i, j, 8, 8); y.unroll(ji); y.vectorize(ii)");
  check_all_vectors("def f(a: u8[16, 32]) -> y { y[i: 32, j: 16] = a[j, i] }",
                    "y.tile(i, j, 16, 16); y.unroll(ii); y.vectorize(ji)");
}

TEST_CASE("streams and prefetches reach the code, and suit any alignment") {
  const Schedule s = scheduled("def f(a: f32[m, n]) -> y { y = a * 2 }",
                               "y.split(j, 16); y.vectorize(ji); y.stream(); y.prefetch(a, i, 2); y.parallel(i)");
  CHECK(occurrences(emit_llvm(s), "!nontemporal") > 0);
  CHECK(occurrences(emit_llvm(s), "llvm.prefetch") > 0);
  const Harness harness(s, both);
  for (const int width : {64, 67}) CHECK(harness.fault_at({{"m", 5}, {"n", width}}) == "");
}

}  // namespace
}  // namespace tenloom::testing
