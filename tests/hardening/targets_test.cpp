// One spread of programs, run for every target: on this CPU, under emulation, or with AVX-512's shapes on any CPU.

#include <doctest/doctest.h>

#include <tenloom/tenloom.hpp>

#include "codegen/llvm/link.hpp"
#include "runtime/routines.hpp"
#include "runtime/shared_library.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/emulator.hpp"
#include "tests/support/scheduling.hpp"

namespace tenloom::testing {
namespace {

Module spread() {
  return parse(R"(
    def math(x: f32[n], d: f64[n]) -> a, b, c, e {
      a = exp(x) + tanh(x * 3) * log(abs(x) + 2) + erf(x)
      b = sin(x * 1000) + sqrt(abs(x)) + floor(x * 9) + round(x * 7) + pow(abs(x), x)
      c = f32(exp(d) + ceil(d * 5) + trunc(d * 3) + sqrt(abs(d)))
      e = x * 1e-38 * 0.5 * 1e38
    }
    def narrow(a: u8[n], b: i8[n], c: i16[n], x: f32[n]) -> p, q, r, s, t {
      p = saturate(u8, i32(a) * i32(b) + i32(c))
      q = select(b < 0, c >> 3, i16(a) / 7) + c % 5
      r = max(a, a << 1) - min(a, u8(b))
      s = i64(x * 1000) + i64(b) * i64(a)
      t = u8(x * 300) > a
    }
    def halves(h: f16[n], b: bf16[n]) -> p, q { p = h * h + f16(b); q = bf16(f32(h) * 3) + b }
    def reduce(x: f32[m, n], a: u8[m, n]) -> rows, columns, whole, best, bytes {
      rows = max(x, axis=1); columns = sum(x, axis=0); whole = sum(abs(x))
      best = argmax(x, axis=1); bytes = sum(a, axis=1)
    }
    def normalise(x: f32[m, n]) -> y { y = softmax(x) }
    def borders(x: strided f32[m, n], at: u8[n], table: i16[256]) -> y, z {
      p = pad(x, before=[1, 2], after=[1, 2])
      y[i: m, j: n] = p[i, j] + p[i + 2, j + 4] * p[i + 1, j / 2]
      z[j: n] = table[at[j]]
    }
    schedule borders {
      p.compute_inline()
      y.split(j, 12) -> jo, ji; y.vectorize(ji); y.parallel(i)
      z.split(j, 16) -> jo, ji; z.vectorize(ji)
    }
    def turn(x: f32[m, n], a: u8[m, n]) -> y, b { y = permute(x, [1, 0]); b = permute(a, [1, 0]) }
    def product(a: f32[m, 70], b: f32[70, n]) -> c { c = relu(matmul(a, b)) }
    def pairs(a: i8[37, 101], b: u8[45, 101]) -> c { c = dense(a, b) }
    def windows(x: f32[1, 6, 17, 21], w: f32[12, 6, 3, 3]) -> y { y = conv2d_nchw(x, w, padding=1) }
    def winograd(x: f32[1, 32, 22, 22], w: f32[32, 32, 3, 3]) -> y { y = conv2d_nchw(x, w, padding=1) }
    def recur(h: f32[9], xs: f32[m, 9]) -> last, all {
      last, all = scan([s, x] -> [next, next] { next = s * 0.5 + x }, carry=[h], over=[xs])
    }
    def histogram(a: u8[m, n]) -> counts { counts = scatter_add(zeros([256], i32), a, ones([m, n], i32)) })");
}

using Judge = std::function<std::string(const Program&, const std::vector<Array>& inputs)>;
constexpr double tolerance = 1e-5;

/// Each function, at a size below any vector and at one that leaves a tail of every vector.
void check_spread(const Module& module, const Judge& judge) {
  for (const Program& program : module.programs()) {
    for (const std::vector<DimensionValue>& sizes :
         {std::vector<DimensionValue>{{"m", 35}, {"n", 199}}, {{"m", 2}, {"n", 1}}}) {
      INFO(program.function().name(), " with n = ", sizes[1].value);
      CHECK(judge(program, random_inputs(program.function(), sizes)) == "");
      if (program.function().dimensions().empty()) break;
    }
  }
}

std::string first_difference_of(const std::vector<Array>& got, const std::vector<Array>& expected, double allowed) {
  std::string differences;
  for (std::size_t i = 0; i < expected.size(); ++i) differences += first_difference(got[i], expected[i], allowed);
  return differences;
}

TEST_CASE("the spread takes the tile, the packer and Winograd's convolution on every target") {
  const Module module = spread();
  for (const Target& target : all_targets()) {
    INFO(target.name);
    const Options options{.target = std::string(target.name)};
    CHECK(occurrences(emit_loops(module["product"], options), "tile") > 0);
    CHECK(occurrences(emit_loops(module["pairs"], options), "_pairs") > 0);
    CHECK(emit_loops(module["winograd"], options) !=
          emit_loops(module["winograd"], {.target = options.target, .strict = true}));
  }
  CHECK(occurrences(emit_loops(module["windows"], {.target = "neon"}), "pack_patches") > 0);
}

TEST_CASE("target neon gives the reference's results under emulation, with the same bits from both back ends") {
  if (!Emulator::is_installed()) {
    MESSAGE("SKIPPED: NEON WAS NOT TESTED, since aarch64-linux-gnu-g++ or qemu-aarch64 is missing");
    return;
  }
  Emulator emulator;
  CHECK(emulator.check_routines() == "f32 [] []\nf64 [] []\ni32 [] []\n");
  const Module module = spread();
  emulator.load(module);
  check_spread(module, [&](const Program& program, const std::vector<Array>& inputs) {
    return emulator.fault(program.function(), inputs, tolerance);
  });
}

TEST_CASE("each target that this CPU runs gives the reference's results") {
  for (const std::string& target : runnable_targets()) {
    INFO(target);
    check_spread(spread(), [&](const Program& program, const std::vector<Array>& inputs) {
      constexpr auto llvm = Harness::Backends::llvm;
      return (program.schedule() ? Harness(*program.schedule(), llvm, target)
                                 : Harness(program.function(), llvm, target))
          .fault(inputs, tolerance);
    });
  }
}

TEST_CASE("target generic gives the same bits from both back ends") {
  const Module module = spread();
  const Workshop folder;
  emit_file(folder / "spread.so", Format::shared, module, {.target = "generic"});
  check_spread(module, [&](const Program& program, const std::vector<Array>& inputs) {
    return first_difference_of(load_kernel(folder / "spread.so", program.function().name()).run(inputs),
                               jit(program, {.target = "generic"}).run(inputs), 0);
  });
}

TEST_CASE("the schedules and the vectors of AVX-512 give the reference's results on any CPU") {
  // LLVM cuts the vectors into those that it has, and the portable tile takes any size.
  Target wide = target_named("avx512");
  wide.name = "generic";
  wide.architecture = wide.features = "";
  wide.has_fma = false;
  const Module module = spread();
  std::map<std::string, Kernel> kernels;
  for (const Program& program : module.programs()) {
    kernels.emplace(
        program.function().name(),
        loops::load(loops::make_binary(loops::compile(program, wide, false), Backend::llvm), {.target = "generic"}));
  }
  check_spread(module, [&](const Program& program, const std::vector<Array>& inputs) {
    return first_difference_of(kernels.at(program.function().name()).run(inputs), evaluate(program.function(), inputs),
                               tolerance);
  });
}

TEST_CASE("the runtime exports each routine that emitted LLVM IR can call") {
  const SharedLibrary runtime(runtime_library());
  for (const std::string& target : runnable_targets()) {
    for (const Routine routine : {Routine::tile, Routine::pack_patches}) {
      for (const DType element : {f32, f64, i32}) {
        const std::string symbol = loops::symbol_of(routine, element, target_named(target));
        CHECK_MESSAGE(runtime.find(symbol) != nullptr, symbol);
      }
    }
  }
}

}  // namespace
}  // namespace tenloom::testing
