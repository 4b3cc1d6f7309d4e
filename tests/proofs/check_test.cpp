#include <doctest/doctest.h>

#include <filesystem>

#include <tenloom/tenloom.hpp>

namespace tenloom::testing {
namespace {

CheckReport report_of(const std::string& text, const CheckOptions& options = {}) {
  return check(parse(text).back(), options);
}

TEST_CASE("automatic schedules are proved for all sizes, on each target") {
  for (const char* text : {
           "def f(x: u8[n, m], y: u8[m]) -> z { z = x + y }",
           "def f(a: f32[n, k], b: f32[k, m]) -> c { c = relu(matmul(a, b)) }",
           "def f(x: f32[b, n, m]) -> y { y = softmax(x) }",
           "def f(x: strided f16[n, m]) -> y { y = permute(x, [1, 0]) }",
           "def f(x: bool[n, m]) -> y { y = pad(x, before=[1, 2], after=[3, 0]) }",
           "def f(x: f32[n, m]) -> y, z { y = sum(x); z = cumsum(x, axis=1) }",
           "def f(x: f32[b, 16, h, w], k: f32[32, 16, 3, 3]) -> y { y = conv2d_nchw(x, k, stride=2, padding=1) }",
           "def f(x: f32[1, 64, 30, 30], k: f32[64, 64, 3, 3]) -> y { y = relu(conv2d_nchw(x, k, padding=1)) }",
           "def f(x: u8[n]) -> y { y = scatter_add(zeros([256], i32), x, ones([n], i32)) }",
           "def f(w: f32[n], g: f32[n]) -> v overwrites w { v = w - 0.1 * g }",
           "def f(x: f32[256], at: u8[n]) -> y { y[i: n] = x[at[i]] + x[clamp(i32(at[i]) * 3, 0, 255)] }",
       }) {
    for (const char* target : {"avx512", "avx2", "neon", "generic"}) {
      const CheckReport report = report_of(text, {.compiler = {.target = target}});
      INFO(text, " on ", target, ":\n", to_string(report));
      CHECK(report.verdict() == Verdict::proved);
    }
  }
}

TEST_CASE("a read that the call must check is reported as such") {
  const CheckReport from_data = report_of("def f(x: f32[m], at: i32[n]) -> y { y[i: n] = x[at[i]] }");
  CHECK(from_data.verdict() == Verdict::checked_at_run_time);
  CHECK(from_data[Property::bounds].notes == std::vector<std::string>{"a call fails if y reads x out of bounds"});

  const char* by_size = "def f(x: f32[n]) -> y { y[i: 4] = x[i] }";
  CHECK(report_of(by_size)[Property::bounds].verdict == Verdict::checked_at_run_time);
  CHECK(report_of(by_size, {.dimensions = {{"n", 4}}}).verdict() == Verdict::proved);
  CHECK_THROWS_WITH(report_of(by_size, {.dimensions = {{"n", 3}}}), doctest::Contains("y reads x out of bounds"));
  CHECK_THROWS_WITH(report_of(by_size, {.dimensions = {{"m", 3}}}), doctest::Contains("no dimension named m"));
}

TEST_CASE("what the budget cuts short is unknown, and never proved") {
  const char* text = "def f(a: f32[n, k], b: f32[k, m]) -> c { c = matmul(a, b) }";
  for (const std::int64_t budget : {1, 100, 1000}) {
    const CheckReport report = report_of(text, {.operations = budget});
    for (const Property property :
         {Property::bounds, Property::independence, Property::initialisation, Property::movement}) {
      CHECK(report[property].verdict == Verdict::unknown);
      CHECK(report[property].notes.at(0).find("operations") != std::string::npos);
    }
  }
}

TEST_CASE("the examples in text, and the benchmarks' schedules, are proved") {
  int proved = 0;
  for (const char* folder : {TENLOOM_SOURCE "/examples", TENLOOM_SOURCE "/bench/schedules"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      if (entry.path().extension() != ".ten") continue;
      const CheckReport report = check(load_module(entry.path()).back());
      INFO(entry.path().string(), ":\n", to_string(report));
      // The camera's borders repeat a pixel, so it refuses a picture that has none.
      CHECK(report.verdict() == (entry.path().stem() == "camera" ? Verdict::checked_at_run_time : Verdict::proved));
      ++proved;
    }
  }
  CHECK(proved > 6);
}

TEST_CASE("every case that builds is proved") {
  int proved = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(TENLOOM_CASES)) {
    if (entry.path().stem() != "program" || std::filesystem::exists(entry.path().parent_path() / "error.txt")) continue;
    const CheckReport report = check(load_module(entry.path()).back());
    INFO(entry.path().string(), ":\n", to_string(report));
    CHECK(report.verdict() <= Verdict::checked_at_run_time);
    ++proved;
  }
  CHECK(proved > 40);
}

}  // namespace
}  // namespace tenloom::testing
