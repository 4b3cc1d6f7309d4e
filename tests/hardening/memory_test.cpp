// Sizes that overflow, memory that runs out, and small stacks.

#include <doctest/doctest.h>
#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>

#include <tenloom/tenloom.hpp>

#include "runtime/embedded/context.hpp"
#include "runtime/shared_library.hpp"
#include "tests/codegen/standalone_folder.hpp"
#include "tests/support/processes.hpp"
#include "tests/support/refusals.hpp"
#include "tests/support/scheduling.hpp"

namespace tenloom::testing {
namespace {

/// A sanitizer's allocator ends the process when it cannot give what is asked.
const doctest::skip exhausts_memory(has_checked_heap);

/// With no attached stage, all of `cube` is scratch. It is 2^52 bytes, more than any address space, when `n` is 2^16.
constexpr std::string_view cubes = R"(
  def inner(x: f32[n]) -> y {
    cube[i: n, j: n, k: n, l: 4] = x[i] * x[j] + x[k]
    y[i: n] = cube[i, i, i, 0]
  }
  schedule inner {}
  def outer(x: f32[n]) -> y { y[i: n, j: n, k: n, l: 4] = x[i] * x[j] + x[k] })";

TEST_CASE("outputs and scratch that there is no room for fail the call, and the kernel lives on" * exhausts_memory) {
  const Module module = parse(cubes);
  const Workshop folder;
  emit_file(folder / "cubes.so", Format::shared, module);
  const Array small = whole_numbers(f32, {3}, 1);
  for (const char* name : {"inner", "outer"}) {
    for (const Kernel& kernel : {jit(module[name]), load_kernel(folder / "cubes.so", name)}) {
      CHECK_REFUSED(kernel(Array(f32, {1 << 16})), "cannot allocate 450359962737");
      CHECK_REFUSED(kernel(Array(f32, {1 << 22})), "overflows 64 bits");
      CHECK(first_difference(kernel(small)[0], evaluate(module[name].function(), {small})[0]) == "");
    }
    CHECK_REFUSED(evaluate(module[name].function(), {Array(f32, {1 << 16})}), "cannot allocate");
  }

  const SharedLibrary library(folder / "cubes.so");
  const auto status_of = [&](std::int64_t n) {
    const Array x(f32, {n});
    const Array y(f32, {n});
    return reinterpret_cast<int (*)(const void*, void*, std::int64_t)>(library.find("inner"))(x.data(),
                                                                                              y.mutable_data(), n);
  };
  CHECK(status_of(1 << 16) == TENLOOM_OUT_OF_MEMORY);
  CHECK(status_of(1 << 22) == TENLOOM_BAD_SIZE);
  CHECK(status_of(3) == TENLOOM_SUCCESS);
}

TEST_CASE("constant sizes that overflow are refused") {
  CHECK_REFUSED(function_of("def f(x: f32[4294967296, 4294967296]) -> y { y = x }"), "more than 2^52 elements");
  CHECK_REFUSED(function_of("def f(x: f32[1]) -> y { y = broadcast_to(x, [3037000500, 3037000500]) }"),
                "more than 2^52 elements");
  CHECK_REFUSED(function_of("def f(x: f32[1]) -> y { y[i: 4611686018427387904 * 4] = x[0] }"), "below 2^61");
  CHECK_REFUSED(function_of("def f(x: f32[4]) -> y { y = reshape(x, [4294967296, 4294967296, -1]) }"),
                "overflows 64 bits");
}

/// Lets this process map only that much more.
void leave_room(std::int64_t bytes) {
  const rlim_t most = std::stoll(read_file("/proc/self/statm")) * sysconf(_SC_PAGESIZE) + bytes;
  const rlimit limit{most, most};
  setrlimit(RLIMIT_AS, &limit);
}

TEST_CASE("constants that there is no room to pack or to print fail the build" * exhausts_memory) {
  // Larger than any block that the allocator may have kept from other tests.
  const Array weights = Array::uninitialized(f32, {4096, 8192});
  std::ranges::fill(weights.mutable_values<float>(), 1.0F);
  const TenExpr x = placeholder("x", f32, {64, 4096});
  const Function product("f", {x}, {matmul(x, constant("w", weights))});
  const TenExpr at = placeholder("at", i32, {});
  const TenExpr table = constant("table", weights);
  const Function look_up("f", {at}, {compute("y", {}, [&] { return table(at(), 0); })});
  const Options options{.threads = 1, .cache = false};
  const auto error_with_little_room = [&](const auto& build) {
    return in_child([&] {
      leave_room(64 << 20);
      const std::string error = error_of(build);
      return jit(look_up, options)(Array(i32, {})).size() == 1 ? error : "";
    });
  };
  CHECK(error_with_little_room([&] { jit(product, options); }).substr(0, 19) == "cannot allocate 134");
  const Workshop folder;
  for (const Format format : {Format::cpp, Format::llvm}) {
    CHECK(error_with_little_room([&] { emit_file(folder / "table", format, look_up, options); }) ==
          "there is not enough memory to compile the program");
  }
}

TEST_CASE("a call goes on with fewer threads if the system gives no more" * exhausts_memory) {
  const Program program = parse("def f(x: i32[n]) -> y { y[i: n] = x[i] + 1 }  schedule f { y.parallel(i) }").back();
  const Kernel kernel = jit(program);
  const Array x = whole_numbers(i32, {1000}, 1);
  const Array expected = evaluate(program.function(), {x})[0];
  CHECK(in_child([&] {
          leave_room(1 << 20);
          const std::string difference = first_difference(kernel.run({x}, {.threads = 500})[0], expected);
          return other_threads().size() < 499 ? difference : "all the threads started";
        }) == "");
}

TEST_CASE("an absurd unrolling or vector is refused before any of it is written out") {
  const auto build = [](const std::string& steps) {
    jit(parse(fmt::format(R"(
      def f(x: f32[1000000000, 1000, 1000]) -> y {{
        t[i: 1000000000, j: 1000, k: 1000] = x[i, j, k] * 2
        y[i: 1000000000, j: 1000, k: 1000] = t[i, j, k] + 1
      }}
      schedule f {{ {} }})",
                          steps))
            .back());
  };
  CHECK_REFUSED(build("y.unroll(i)"), "past the limit of 1024");
  CHECK_REFUSED(build("y.vectorize(i)"), "past the limit of 1024");
  CHECK_REFUSED(build("y.fuse(j, k) -> f; y.vectorize(f)"), "past the limit of 1024");
  CHECK_REFUSED(build("y.split(i, 1000000) -> o, v; y.vectorize(v)"), "past the limit of 1024");
  CHECK_REFUSED(build("y.unroll(j); y.unroll(k)"), "more than 16384 copies");
  CHECK_REFUSED(build("y.unroll(j); y.vectorize(k)"), "more than 16384 copies");
  CHECK_REFUSED(build("t.compute_at(y, i); t.unroll(j); t.unroll(k)"), "more than 16384 copies");
  CHECK_REFUSED(build("y.unroll(j); t.compute_at(y, j); t.unroll(k)"), "more than 16384 copies");
}

/// How a call goes when its caller and its workers have stacks of 128 KiB, above enough guard to catch any frame.
std::string fault_on_small_stacks(const Program& program, Backend backend) {
  const Kernel kernel = jit(program, {.backend = backend, .threads = 3});
  const std::vector<Array> inputs = random_inputs(program.function());
  const Array expected = evaluate(program.function(), inputs)[0];
  return in_child([&] {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    pthread_attr_setguardsize(&attributes, 64 << 20);
    pthread_setattr_default_np(&attributes);
    std::string fault;
    on_threads(1, [&](int) { fault = first_difference(kernel.run(inputs)[0], expected, 1e-5); });
    return fault;
  });
}

/// Stages that could each be kept in variables, and that one loop reads together.
Program all_alive_in_vectors() {
  std::string stages;
  std::string terms = "0";
  std::string steps;
  for (int stage = 0; stage < 36; ++stage) {
    stages += fmt::format("t{0}[i: 6, j: 512] = x[i + {0}, j] + {0}\n", stage);
    terms += fmt::format(" + (t{}[i, j] ^ z[k])", stage);
    steps += fmt::format("t{0}.compute_at(y, i); t{0}.vectorize(j)\n", stage);
  }
  return parse(fmt::format(R"(
    def f(x: i64[41, 512], z: i64[3]) -> y {{ {} y[i: 6, k: 3, j: 512] = {} }}
    schedule f {{ y.vectorize(j) {} }})",
                           stages, terms, steps))
      .back();
}

TEST_CASE("a call needs only a small stack" * doctest::skip(has_thread_sanitizer)) {
  // Each stage or copy has 4 KiB of its own, which alone would go on the stack.
  std::string stages = "t0[i: 6, j: 1024] = x[i, j]\n";
  std::string steps;
  for (int stage = 1; stage <= 60; ++stage) {
    stages += fmt::format("t{0}[i: 6, j: 1024] = t{1}[i, j] + t{1}[i, 1023 - j] / 2\n", stage, stage - 1);
    steps += fmt::format("t{}.compute_at(y, i)\n", stage);
  }
  const std::string attached =
      fmt::format("def f(x: i32[6, 1024]) -> y {{ {} y[i: 6, j: 1024] = t60[i, j] }} schedule f {{ y.parallel(i) {} }}",
                  stages, steps);
  const std::string unrolled = R"(
    def f(x: i32[3, 60, 1024]) -> y {
      t[i: 3, j: 60, k: 1024] = x[i, j, k] * 3
      y[i: 3, j: 60, k: 1024] = t[i, j, k] + t[i, j, 1023 - k]
    }
    schedule f { y.unroll(j); t.compute_at(y, j) })";
  const std::string large = R"(
    def f(x: i32[3, 100000]) -> y {
      t[i: 3, j: 100000] = x[i, j] * 3
      y[i: 3, j: 100000] = t[i, j] + t[i, 99999 - j]
    }
    schedule f { y.parallel(i); t.compute_at(y, i) })";
  for (const std::string& text : {attached, unrolled, large}) {
    INFO(text);
    for (const Backend backend : {Backend::llvm, Backend::cpp})
      CHECK(fault_on_small_stacks(parse(text).back(), backend) == "");
  }
  CHECK(fault_on_small_stacks(all_alive_in_vectors(), Backend::llvm) == "");
  for (const char* text : {"def f(x: f32[1, 3, 60, 60], w: f32[24, 3, 7, 7]) -> y { y = conv2d_nchw(x, w, stride=2) }",
                           "def f(x: f32[1, 32, 30, 30], w: f32[32, 32, 3, 3]) -> y { y = conv2d_nchw(x, w) }",
                           "def f(a: f32[100, 600], b: f32[600, 100]) -> y { y = softmax(matmul(a, b)) }"}) {
    INFO(std::string(text));
    CHECK(fault_on_small_stacks(function_of(text), Backend::llvm) == "");
  }
}

}  // namespace
}  // namespace tenloom::testing
