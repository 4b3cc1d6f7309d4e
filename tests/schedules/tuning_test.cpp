#include <doctest/doctest.h>

#include "runtime/files.hpp"
#include "schedules/tuning/search.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/refusals.hpp"
#include "tests/support/scheduling.hpp"

namespace tenloom::testing {
namespace {

TEST_CASE("every schedule on a walk through the tuner's choices is right, at other sizes too") {
  for (const char* text : {
           "def f(a: f32[n, 150], b: f32[150, 90]) -> y { y = relu(matmul(a, b)) }",
           "def f(x: f32[1, 20, 14, 15], w: f32[24, 20, 3, 3]) -> y { y = conv2d_nchw(x, w, padding=1) }",
           "def f(x: f32[n, 300]) -> y { y = softmax(x) }",
           "def f(x: f32[2, 9, 30, 37], w: f32[9, 1, 3, 3]) -> y { y = conv2d_nchw(x, w, padding=1, stride=2, "
           "groups=9) }",
           "def f(x: f32[70, 1100]) -> y { a[i: 70, j: 1098] = sum(k: 3, exp(x[i, j + k])); y[i: 68, j: 1098] = sum(k: "
           "3, a[i + k, j]) }",
       }) {
    const Function function = function_of(text);
    Search search(function, target_named("native"), false);
    int checked = 0;
    for (int step = 0; step < 200 && checked < 20; ++step) {
      std::optional<Search::Candidate> candidate = search.propose();
      if (!candidate) continue;
      INFO(std::string(text), candidate->change);
      const std::vector<DimensionValue> sizes(function.dimensions().size(), {"n", 1 + 7 * checked++});
      CHECK(Harness(candidate->schedule).fault(random_inputs(function, sizes), 1e-5) == "");
      if (checked % 2 == 0) search.accept(std::move(*candidate));
    }
    CHECK(checked >= 10);
  }
}

TEST_CASE("tune gives back what it was given, unless it has beaten that") {
  const Function product = function_of("def f(a: f32[128, 128], b: f32[128, 128]) -> y { y = matmul(a, b) }");
  const std::vector<Array> inputs = random_inputs(product);
  CHECK(to_text(tune(product, inputs, {.budget = 0}).schedule) == to_text(auto_schedule(product)));
  const Schedule plain(product);
  CHECK(tune(plain, inputs, {.watch = [](const TuneProgress&) { return false; }}).schedule == plain);

  // Plain loops are dozens of times slower, which no noise hides.
  const Tuned tuned =
      tune(plain, inputs, {.budget = 300, .compiler = {.threads = 1}, .watch = [](const TuneProgress& progress) {
                             return progress.changes.empty();
                           }});
  CHECK(occurrences(to_text(tuned.schedule), "tensorize") == 1);
  CHECK(tuned.progress.best_ms < tuned.progress.first_ms);

  CHECK_REFUSED(tune(product, {inputs[0]}), "2 inputs");
  CHECK_REFUSED(tune(product, inputs, {.budget = -1}), "-1 seconds");
}

TEST_CASE("the text of a schedule refuses the calls that its function does") {
  for (const char* text : {"def g(x: f32[n], k: dim) -> y { y[i: n] = x[i] * f32(k) }\ndef f(x: f32[n], w: f32[m]) -> "
                           "y { y = g(x, k=m - n) }",
                           "def f(x: f32[n], w: f32[m]) -> y { t[i: n] = w[i] + x[i]; y[i: min(n, m)] = t[i] }",
                           "def f(x: f32[n], w: f32[m]) -> y { require(n < m || n * m > 99); y = x + 1 }",
                           "def f(x: f32[n], w: f32[m]) -> y { require(n % 2 == 0 && m > 3); y = x + 1 }"}) {
    INFO(std::string(text));
    const Kernel kernel = jit(parse(to_text(auto_schedule(function_of(text)))).back());
    CHECK(kernel(Array(f32, {4}), Array(f32, {8}))[0].size() == 4);
    CHECK_REFUSED(kernel(Array(f32, {5}), Array(f32, {3})), "n = 5");
  }
  CHECK_REFUSED(function_of("def f(x: f32[n]) -> y { require(x[0] > 0); y = x + 1 }"), "comparison of sizes");
}

TEST_CASE("a saved schedule keeps the bits of a small constant") {
  const std::vector<std::int32_t> bits = {-1, 0x7fffffff, 5};
  const TenExpr values = constant("c", Array::view(f32, {3}, static_cast<const void*>(bits.data())));
  const TemporaryFolder folder;
  save_text(folder.path() / "f.ten",
            Function("f", {}, {compute("y", {3}, [&](const Expr& i) { return bitcast(i32, values(i)); })}));
  CHECK(first_difference(jit(load_text(folder.path() / "f.ten").back())()[0], Array::of({3}, bits)) == "");
}

TEST_CASE("tune discards a schedule whose results differ") {
  // Added one at a time, each 1 is lost; added in lanes, most are not.
  const Function total = function_of("def f(x: f32[100000]) -> y { y = sum(x) }");
  const Array x(f32, {100000});
  std::ranges::fill(x.mutable_values<float>(), 1.0F);
  x.mutable_values<float>()[0] = 0x1p25F;
  const Schedule plain(total);
  const Tuned tuned =
      tune(plain, {x}, {.budget = 300, .watch = [](const TuneProgress& progress) { return progress.trials == 0; }});
  CHECK(tuned.progress.discarded == 1);
  CHECK(tuned.schedule == plain);
}

}  // namespace
}  // namespace tenloom::testing
