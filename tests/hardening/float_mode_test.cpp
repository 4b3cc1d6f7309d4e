// A caller that flushes subnormals to zero and rounds upwards gets the same bits as any other.

#include <doctest/doctest.h>

#include <algorithm>
#include <cfenv>

#include <tenloom/tenloom.hpp>

#include "runtime/embedded/context.hpp"
#include "runtime/shared_library.hpp"
#include "tests/codegen/standalone_folder.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/processes.hpp"
#include "tests/support/scheduling.hpp"

namespace tenloom::testing {
namespace {

bool flushes() {
  const volatile float least_normal = 0x1p-126F;
  const volatile float half = least_normal / 2;
  return half == 0;
}

/// What `work` gives in that mode, which it must leave as it was. Threads that it starts inherit the mode.
template <class Work>
auto in_odd_mode(const Work& work) {
  std::fenv_t original;
  std::fegetenv(&original);
  std::fesetround(FE_UPWARD);
#if defined(__x86_64__)
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
  __asm__ volatile("mrs x0, fpcr; orr x0, x0, #0x1000000; msr fpcr, x0" : : : "x0", "memory");
#endif
  auto result = work();
  const bool is_kept = flushes();
  std::fesetenv(&original);
  CHECK(is_kept);
  return result;
}

Array subnormals(std::vector<std::int64_t> shape, int seed) {
  const Array array = random_values(f32, std::move(shape), seed);
  for (float& value : array.mutable_values<float>()) value *= 0x1p-128F;
  return array;
}

void on_new_threads(void* /*user*/, std::int64_t count, void (*task)(void*, std::int64_t), void* state) {
  // The caller's own mode has been set right by now.
  on_threads(static_cast<int>(count), [&](int i) {
    in_odd_mode([&] {
      task(state, i);
      return 0;
    });
  });
}

TEST_CASE("subnormals pass through parallel kernels") {
  const Program program = parse(R"(
    def third(x: f32[n]) -> y { y[i: n] = x[i] / 3 }
    schedule third { y.split(i, 64) -> io, ii; y.vectorize(ii); y.parallel(io) })")
                              .back();
  const Array x = subnormals({20'001}, 1);
  const Array expected = evaluate(program.function(), {x})[0];
  REQUIRE(std::fpclassify(expected.values<float>()[0]) == FP_SUBNORMAL);
  for (const Backend backend : {Backend::llvm, Backend::cpp}) {
    const Kernel kernel = jit(program, {.backend = backend});
    for (const int threads : {1, 7})
      CHECK(first_difference(in_odd_mode([&] { return kernel.run({x}, {threads})[0]; }), expected) == "");
  }

  const Workshop folder;
  emit_file(folder / "third.so", Format::shared, program);
  const SharedLibrary library(folder / "third.so");
  using Entry = int(const tenloom_context*, const void*, void*, std::int64_t);
  const auto entry = reinterpret_cast<Entry*>(library.find("third_with"));
  for (const tenloom_context& context : {tenloom_context{1}, {7}, {7, on_new_threads}}) {
    const Array y(f32, {x.size()});
    CHECK(in_odd_mode([&] { return entry(&context, x.data(), y.mutable_data(), x.size()); }) == TENLOOM_SUCCESS);
    CHECK(first_difference(y, expected) == "");
  }
}

/// Checks that the function which `make` gives is the same in both modes, as text, as code and in its results.
void check_builds_alike(const std::function<Function()>& make) {
  const Function function = make();
  const std::vector<Array> inputs = random_inputs(function);
  const Options options{.cache = false};
  const Function odd = in_odd_mode(make);
  CHECK((to_text(odd) == to_text(function)));
  CHECK((in_odd_mode([&] { return to_text(function); }) == to_text(function)));
  CHECK((to_text(in_odd_mode([&] { return auto_schedule(function); })) == to_text(auto_schedule(function))));
  CHECK((in_odd_mode([&] { return emit_loops(function); }) == emit_loops(function)));
  CHECK((in_odd_mode([&] { return emit_cpp(function); }) == emit_cpp(function)));
  CHECK((in_odd_mode([&] { return emit_llvm(function); }) == emit_llvm(function)));
  const Array expected = jit(function, options).run(inputs)[0];
  CHECK(std::ranges::count(expected.values<float>(), 0.0F) < expected.size() / 2);
  CHECK(first_difference(in_odd_mode([&] { return jit(odd, options); }).run(inputs)[0], expected) == "");
}

TEST_CASE("literals are read, folded and printed alike") {
  check_builds_alike([] {
    return function_of(R"(def f(x: f32[40], h: bf16[40]) -> y {
      c = constant(f32, [2], [1e-40, 0.7]) / 3
      y[i: 40] = x[i] * 1e-39 + c[0] + 1e-20 * 1e-20 + f32(1e-38) / 7 + f32(h[i] * 1e-39) + f32(f64(x[i]) * (1e-41 / 3))
    })");
  });
  check_builds_alike([] {
    const TenExpr x = placeholder("x", f32, {40});
    const TenExpr h = placeholder("h", bf16, {40});
    return Function("f", {x, h}, {compute("y", {40}, [&](const Expr& i) {
                      return x(i) * 1e-39 + Expr(1e-40) / 3 + cast(f32, h(i) * 1e-39) + x(i) * 1e-45 * 16'777'217;
                    })});
  });
}

TEST_CASE("constant weights are scaled and transformed alike") {
  const Array weights = subnormals({32, 32, 3, 3}, 1);
  const Array scales = random_values(f32, {32, 1, 1}, 2);
  check_builds_alike([&] {
    const TenExpr x = placeholder("x", f32, {1, 32, 24, 24});
    return Function("f", {x}, {conv2d_nchw(x, constant("w", weights), {.padding = 1}) * constant("scale", scales)});
  });
}

}  // namespace
}  // namespace tenloom::testing
