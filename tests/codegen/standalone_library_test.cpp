// load_kernel, and the format that it reads.

#include <doctest/doctest.h>

#include <tenloom/tenloom.hpp>

#include "runtime/signature_text.hpp"
#include "tests/codegen/standalone_folder.hpp"
#include "tests/support/refusals.hpp"

namespace tenloom::testing {
namespace {

/// A library in format 1 that shares no code with the emitter. It stands for those that users have stored, so it must
/// load as it is in every release.
constexpr std::string_view stored_library = R"(
  #include <stdint.h>
  struct call;
  typedef void task(struct call*, void* const*, const int64_t*, int64_t, int64_t, int64_t);
  struct call {
    char* scratch;
    void (*launch)(struct call*, task*, void* const*, const int64_t*, int64_t);
    int64_t workers, fault_site, fault_index;
  };
  static void add(struct call* call, void* const* arrays, const int64_t* sizes, int64_t begin, int64_t end, int64_t w) {
    for (int64_t i = begin; i < end; ++i) ((int*)arrays[1])[i] = ((int*)arrays[0])[i + 1] + *(int*)call->scratch;
  }
  static void entry(struct call* call, void* const* arrays, const int64_t* sizes) {
    *(int*)call->scratch = STEP;
    call->launch(call, add, arrays, sizes, sizes[0] - 1);
    if (sizes[0] == 4) call->fault_site = 0, call->fault_index = 77;
  }
  static const struct { const void *target, *runs_here, *signature, *entry; } kernels[] = {
    {"generic", 0, "function 'it%27s' dimension 'n' input 'x' i32 $0 output 'y' i32 ( 'n - 1' $0 -1 + ) "
                   "require 'x is too short' ( 'n - 2' $0 -2 + ) fault 'a bad index' scratch 64 0", entry}};
  static const struct { int64_t format; const void* kernels; int64_t count, threads; const void* constants_match; }
      library = {FORMAT, kernels, 1, 0, 0};
  const void* tenloom_library(void) { return &library; }
)";

void build_stored(const Workshop& folder, int format, int step) {
  folder.write("stored.c", stored_library);
  REQUIRE(folder.run(fmt::format("cc -shared -fPIC -DFORMAT={} -DSTEP={} stored.c -o new.so && mv new.so stored.so",
                                 format, step)) == "");
}

TEST_CASE("a library in format 1 loads, and so does one that replaces it while it is in use") {
  const Workshop folder;
  build_stored(folder, 1, 10);
  const Kernel first = load_kernel(folder / "stored.so", "it's");
  build_stored(folder, 1, 20);
  const Kernel second = load_kernel(folder / "stored.so");
  const Array x = Array::of<int>({3}, {1, 2, 3});
  CHECK(first_difference(first(x)[0], Array::of<int>({2}, {12, 13})) == "");
  CHECK(first_difference(second(x)[0], Array::of<int>({2}, {22, 23})) == "");
  CHECK_REFUSED(first(Array(i32, {1})), "x is too short");
  CHECK_REFUSED(first(Array(i32, {4})), "a bad index 77");
}

TEST_CASE("what cannot be loaded is refused with the reason") {
  const Workshop folder;
  build_stored(folder, 2, 0);
  CHECK_REFUSED(load_kernel(folder / "stored.so"), "it has format version 2");
  CHECK_REFUSED(load_kernel(runtime_library()), "it is not a library that Tenloom emitted");
  CHECK_REFUSED(load_kernel(folder / "missing.so"), "No such file");
  CHECK_REFUSED(load_kernel(folder / "stored.c"), "stored.c: invalid ELF header");
  folder.write("short.so", folder.read("stored.so").substr(0, 5000));
  CHECK_REFUSED(load_kernel(folder / "short.so"), "the file is cut short");
}

TEST_CASE("a damaged signature is refused") {
  for (const char* text : {"", "function 'f", "function 'f%z' scratch 0 0", "function 'f' scratch $0 0",
                           "function 'f' scratch ( '' 1 + ) 0", "function 'f' scratch ( '' 1", "function 'f' scratch 0",
                           "function 'f' output 'y' f32 overwrites 0 scratch 0 0", "function 'f' input 'x' f7"}) {
    CHECK_REFUSED(decode_signature(text), "a signature is damaged");
  }
}

TEST_CASE("an emitted library gives the JIT's results and messages, also to a program with no LLVM") {
  const TenExpr x = placeholder("x", f32, {dim("n"), 200});
  const TenExpr at = placeholder("at", i32, {dim("m") + 1});
  const Function layer("layer", {x}, {matmul(x, constant("w", random_values(f32, {200, 100}, 1)))});
  const Function pick("pick 'é'", {x, at}, {compute("y", at.shape(), [&](const Expr& i) { return x(at(i), 0); })});
  const Workshop folder;
  emit_file(folder / "model.so", Format::shared, {pick, layer}, {.target = "generic,native"});

  const Array rows = random_values(f32, {30, 200}, 2);
  const Array expected = jit(layer)(rows)[0];
  CHECK(first_difference(load_kernel(folder / "model.so")(rows)[0], expected) == "");
  const Kernel loaded = load_kernel(folder / "model.so", pick.name());
  const Kernel compiled = jit(pick);
  for (const Array& indices : {Array::of<int>({2}, {0, 30}), Array(i32, {0}), Array(f32, {2})})
    CHECK_REFUSED(loaded(rows, indices), error_of([&] { compiled(rows, indices); }));
  CHECK_REFUSED(load_kernel(folder / "model.so", "other"), "there are: pick 'é', layer");

  save_npy(folder / "x.npy", rows);
  folder.write("main.cpp", R"(
    #include <dlfcn.h>
    #include <tenloom/runtime/load_kernel.hpp>
    #include <tenloom/runtime/npy.hpp>
    int main() {
      tenloom::save_npy("y.npy", tenloom::load_kernel("model.so")(tenloom::load_npy("x.npy"))[0]);
      return dlsym(RTLD_DEFAULT, "LLVMContextCreate") != nullptr;
    })");
  REQUIRE(
      folder.run(fmt::format("c++ -std=c++20 -I'{}/include' main.cpp '{}' -Wl,-rpath,'{}' && ./a.out", TENLOOM_SOURCE,
                             runtime_library().string(), runtime_library().parent_path().string())) == "");
  CHECK(first_difference(load_npy(folder / "y.npy"), expected) == "");
}

}  // namespace
}  // namespace tenloom::testing
