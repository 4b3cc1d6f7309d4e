#include <doctest/doctest.h>
#include <fmt/format.h>
#include <malloc.h>

#include <cmath>
#include <set>

#include "codegen/cache/folder.hpp"
#include "runtime/files.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/scheduling.hpp"

namespace tenloom::testing {
namespace {

namespace fs = std::filesystem;

TEST_CASE("whatever changes the code changes the key, and nothing else does") {
  const TenExpr x = placeholder("x", f32, {1 << 19});
  const auto scaled = [&](float last) {
    const Array weights(f32, {1 << 19});
    weights.mutable_values<float>().back() = last;
    return Function("f", {x}, {x * constant("w", weights)});
  };
  const auto signed_as = [&](float sign) {
    return Function("f", {x}, {compute("y", x.shape(), [&](const Expr& i) {
                      return bitcast(i32, cast(f32, Expr(sign))) + cast(i32, x(i));
                    })});
  };
  const Function plain = scaled(0);
  Schedule split(plain);
  split[plain.outputs()[0]].split(plain.outputs()[0].axis(0), 4);
  const std::vector<std::pair<Program, Options>> different = {{plain, {}},
                                                              {scaled(1), {}},
                                                              {scaled(-0.0F), {}},
                                                              {signed_as(NAN), {}},
                                                              {signed_as(-NAN), {}},
                                                              {Schedule(plain), {}},
                                                              {split, {}},
                                                              {plain, {.strict = true}},
                                                              {plain, {.target = "generic"}},
                                                              {plain, {.backend = Backend::cpp}}};
  std::set<loops::Digest> keys;
  for (const auto& [program, options] : different) CHECK(keys.insert(loops::make_key(program, options).digest).second);
  CHECK(keys.contains(loops::make_key(scaled(0), {.threads = 5}).digest));
}

TEST_CASE("the folder drops what has gone unused the longest") {
  const TemporaryFolder temporary;
  const fs::path path = temporary.path() / "kernels";
  const loops::CacheFolder folder(path, {.bytes = 35000, .files = 100});
  const Function function = function_of("def f(x: f32[4]) -> y { y = x + 1 }");
  loops::Binary binary = loops::make_binary(loops::compile(function, target_named("native"), false), Backend::llvm);
  binary.files = {std::string(10000, 'x')};
  const auto key = [](std::uint8_t number) { return loops::CacheKey{{number}}; };
  for (std::uint8_t number = 0; number < 6; ++number) {
    folder.keep(key(number), binary);
    for (const fs::directory_entry& file : fs::directory_iterator(path))
      fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
    CHECK(folder.find(key(0)));
  }
  CHECK(std::distance(fs::directory_iterator(path), {}) == 3);
  CHECK(folder.find(key(4)));
  CHECK(!folder.find(key(3)));

  binary.files[0].resize(20000);
  folder.keep(key(9), binary);
  CHECK(!folder.find(key(9)));
}

TEST_CASE("kernels from the cache keep their own threads, and dropped ones leave memory flat") {
  const Function rows = function_of("def f(x: f32[64, 4096]) -> y { y = softmax(x) }");
  const std::vector<Array> inputs = random_inputs(rows);
  CHECK(jit(rows, {.threads = 1}).scratch_bytes(inputs) < jit(rows, {.threads = 4}).scratch_bytes(inputs));

  auto bytes_after = [next = 0](int kernels) mutable {
    for (int i = 0; i < kernels; ++i) jit(function_of(fmt::format("def f(x: f32[8]) -> y {{ y = x + {} }}", next++)));
    return mallinfo2().uordblks;
  };
  const std::size_t warm = bytes_after(200);
  CHECK(bytes_after(400) < warm + 200000);
}

TEST_CASE("identical layers are compiled once, and a long chain of them is right") {
  const auto chain = [](const DimExpr& rows, int length) {
    const TenExpr x = placeholder("x", f32, {rows, 16});
    TenExpr y = x;
    for (int i = 0; i < length; ++i) y = tanh(matmul(y, constant("w", random_values(f32, {16, 16}, i))) / 3 + x);
    return Function("f", {x}, {y});
  };
  const auto procedures = [](const Function& function) {
    return loops::compile(function, target_named("native"), false).procedures.size();
  };
  CHECK(procedures(chain(40, 20)) == procedures(chain(40, 4)));
  for (const DimExpr& rows : {DimExpr(40), dim("n")}) {
    const Function function = chain(rows, 600);
    const std::vector<Array> inputs = {random_values(f32, {40, 16}, 0)};
    CHECK(Harness(function).fault(inputs, 1e-4) == "");
  }
}

TEST_CASE("a profile gives the steps of a build") {
  const Function function = function_of("def f(x: f32[64]) -> y { y = x + 1 }");
  const std::vector<BuildStep> steps = profile(function, random_inputs(function)).build;
  CHECK(steps.front().name == "schedule");
  CHECK(steps.back().name == "link");
}

}  // namespace
}  // namespace tenloom::testing
