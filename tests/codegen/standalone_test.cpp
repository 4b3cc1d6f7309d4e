// Emitted code, built and called as its users would.

#include <doctest/doctest.h>

#include <algorithm>

#include <tenloom/tenloom.hpp>

#include "tests/codegen/standalone_folder.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/processes.hpp"
#include "tests/support/refusals.hpp"

namespace tenloom::testing {
namespace {

std::string_view bytes_of(const Array& array) {
  return {static_cast<const char*>(array.data()), static_cast<std::size_t>(array.bytes())};
}

Function copy_named(const std::string& name) {
  const TenExpr x = placeholder("x", f32, {4});
  return Function(name, {x}, {compute("y", {4}, [&](const Expr& i) { return x(i); })});
}

/// The command that runs LLVM IR with the `main` of an object file. lli cannot load code that needs a sanitizer's
/// runtime, so under one the IR is compiled first.
std::string command_for_ir(std::string_view module, std::string_view object) {
  const std::filesystem::path runtime = runtime_library();
  if (!has_checked_heap)
    return fmt::format("lli-19 --dlopen='{}' --extra-object={} {}", runtime.string(), object, module);
  return fmt::format("c++ -w {} {} '{}' -Wl,-rpath,'{}' && ./a.out", module, object, runtime.string(),
                     runtime.parent_path().string());
}

/// What standalone_caller.c calls.
Module module_for_caller() {
  const Module parsed = parse(R"(
    def smooth(x: f32[n]) -> y {
      doubled[i: n] = x[i] * 2
      y[i: n - 1] = doubled[i] + doubled[i + 1]
    }
    schedule smooth { y.split(i, 1000) -> io, ii; y.parallel(io) }
    def fourth(x: f32[n]) -> y { y[] = x[3] }
    def pick(x: f32[n], at: i32[m]) -> y { y[i: m] = x[at[i]] }
    def twice(x: strided f32[h, w]) -> y overwrites x { y = x * 2 }
    def product(a: f32[64, 64], b: f32[64, 64]) -> c { c = matmul(a, b) })");
  const DimExpr n = dim("request");
  const TenExpr x = placeholder("%s\"*/\\\n?\?/", f32, {n});
  const TenExpr flags = placeholder("context", boolean, {n});
  const TenExpr five = constant("int", Array::of<float>({1}, {5}));
  const TenExpr y = compute("generic", {n}, [&](const Expr& i) { return select(flags(i), five(0), x(i)); });
  std::vector<Program> programs = parsed.programs();
  programs.emplace_back(Function("tanh", {x, flags}, {y}));
  return programs;
}

TEST_CASE("a matmul and a convolution link into one program, and give the JIT's bits under both compilers") {
  const Module module = parse(R"(
    def mm(a: f32[n, 96], b: f32[96, 80]) -> c { c = relu(matmul(a, b)) }
    def conv(x: f32[1, 8, 20, 20], w: f32[16, 8, 3, 3]) -> y { y = conv2d_nchw(x, w, padding=1) })");
  const Array first = random_values(f32, {50, 96}, 1);
  const Array second = random_values(f32, {96, 80}, 2);
  const Array image = Array::view(f32, {1, 8, 20, 20}, first.data());
  const Array weights = Array::view(f32, {16, 8, 3, 3}, second.data());
  const std::string expected = fmt::format("{}{}", bytes_of(jit(module["mm"])(first, second)[0]),
                                           bytes_of(jit(module["conv"])(image, weights)[0]));
  const Workshop folder;
  emit_file(folder / "mm.cpp", Format::cpp, module["mm"]);
  emit_file(folder / "conv.cpp", Format::cpp, module["conv"]);
  folder.write("inputs", fmt::format("{}{}", bytes_of(first), bytes_of(second)));
  folder.write("main.cpp", R"(
    #include <stdint.h>
    #include <stdio.h>
    extern "C" int mm(const float* a, const float* b, float* c, int64_t n);
    extern "C" int conv(const float* x, const float* w, float* y);
    float in[50 * 96 + 96 * 80], out[50 * 80 + 16 * 20 * 20];
    int main() {
      return fread(in, sizeof in, 1, stdin) != 1 || mm(in, in + 50 * 96, out, 50) ||
             conv(in, in + 50 * 96, out + 50 * 80) || fwrite(out, sizeof out, 1, stdout) != 1;
    })");
  for (const std::string compiler : {"g++", "clang++"}) {
    CAPTURE(compiler);
    REQUIRE(folder.run(fmt::format("{} {} main.cpp mm.cpp conv.cpp", compiler, user_flags)) == "");
    CHECK((folder.run("./a.out < inputs") == expected));
  }
}

TEST_CASE("a C program gets the same results and errors from an object file and from LLVM IR") {
  const Module module = module_for_caller();
  const Workshop folder;
  emit_file(folder / "module.h", Format::header, module);
  emit_file(folder / "other.h", Format::header, copy_named("other"));
  folder.write("caller.c", read_file(TENLOOM_SOURCE "/tests/codegen/standalone_caller.c"));
  REQUIRE(folder.run("cc -std=c99 -pedantic -Wall -Wextra -fPIC -c caller.c") == "");

  emit_file(folder / "module.o", Format::object, module, {.target = "generic"});
  CHECK(folder.run("cc caller.o module.o -pthread -lm && ./a.out") == "");

  emit_file(folder / "module.ll", Format::llvm, module);
  CHECK(folder.run(command_for_ir("module.ll", "caller.o")) == "");

  emit_file(folder / "module.cpp", Format::cpp, module, {.target = "generic"});
  CHECK(folder.run(fmt::format("clang++ {} -fsyntax-only -include module.h module.cpp", user_flags)) == "");
}

TEST_CASE("a CPU that runs none of the targets gets an error") {
  const std::vector<std::string> runnable = runnable_targets();
  if (std::ranges::count(runnable, "avx2") == 0 || std::ranges::count(runnable, "avx512") > 0) return;
  const Workshop folder;
  const Options options{.target = "neon,avx512"};
  emit_file(folder / "copy.so", Format::shared, copy_named("copy"), options);
  CHECK_REFUSED(load_kernel(folder / "copy.so"), "this CPU runs none of its targets (avx512)");

  emit_file(folder / "copy.ll", Format::llvm, copy_named("copy"), {.target = "avx512"});
  folder.write("main.c", "int copy(float*, float*); float x[4], y[4]; int main(void) { return copy(x, y) != 1; }");
  CHECK(folder.run("cc -fPIC -c main.c && cc main.o ./copy.so && ./a.out") == "");
  CHECK(folder.run(command_for_ir("copy.ll", "main.o")) == "");
}

TEST_CASE("a target list is sorted, and shares its runtime and its equal constants") {
  const TenExpr x = placeholder("x", f32, {3});
  const Function f("f", {x}, {x * constant("scale", Array::of<float>({3}, {1.5, 2.5, 3.5}))});
  const std::string source = emit_cpp(f, {.target = "generic,neon,avx2,avx512,avx2"});
  CHECK(source == emit_cpp(f, {.target = "avx512,avx2,neon,generic"}));
  CHECK(source.find("if (avx512::runs_here())") < source.find("if (avx2::runs_here())"));
  CHECK(occurrences(source, "class Request ") == 1);
  CHECK(occurrences(source, "1.5f, 2.5f, 3.5f") == 1);
  CHECK_REFUSED(emit_cpp(f, {.target = "avx2,"}), "there is no target named \"\"");
  CHECK_REFUSED(emit_llvm(f, {.target = "avx2,generic"}), "LLVM IR is for one target");
}

TEST_CASE("a file has only the parts of the runtime that it uses") {
  const std::string source = emit_cpp(copy_named("copy"));
  for (const char* part : {"ThreadPool", "ScratchCache", "RegisterTile", "strided_region", "record_fault"})
    CHECK(occurrences(source, part) == 0);
}

TEST_CASE("functions that would export the same symbol are refused") {
  CHECK_REFUSED(emit_cpp({copy_named("f"), copy_named("f_with")}), "f and f_with would both export the symbol f_with");
  CHECK_REFUSED(emit_header({copy_named("a-b"), copy_named("a.b")}), "would both export the symbol a_b");
  CHECK_REFUSED(emit_llvm({copy_named("main"), copy_named("main!")}), "would both export the symbol tenloom_main");
}

/// A function with a constant of 128 KiB, whose elements are all `value`.
Function with_table(float value) {
  const TenExpr at = placeholder("at", i32, {});
  const TenExpr table = constant("table", Array::of({1 << 15}, std::vector(1 << 15, value)));
  return Function("look_up", {at}, {compute("y", {}, [&] { return table(at()); })});
}

TEST_CASE("large constants go beside the source, where only the build needs them") {
  const Workshop folder;
  const Options options{.target = "avx2,neon,generic"};
  std::filesystem::create_directory(folder / "é $x");
  emit_file(folder / "stale.cpp", Format::cpp, with_table(1), options);
  emit_file(folder / "é $x/table.cpp", Format::cpp, with_table(7), options);
  const std::string constants = folder.read("é $x/table.cpp.bin");
  CHECK(constants.size() < (129 << 10));
  CHECK(folder.read("é $x/table.cpp").size() < constants.size());
  CHECK(emit_cpp(with_table(7)).size() > constants.size());

  folder.write("main.c", R"(
    #include <stdio.h>
    int look_up(const int*, float*);
    int main(void) {
      int at = 32767;
      float y = 0;
      const int status = look_up(&at, &y);
      printf("%d %g", status, y);
    })");
  REQUIRE(folder.run("cc -c main.c") == "");
  const auto result_with = [&](std::string_view compiler, std::string_view file) {
    folder.write("é $x/table.cpp.bin", file);
    return folder.run(fmt::format("{} {} main.o é*/table.cpp && rm é*/*.bin && ./a.out", compiler, user_flags));
  };
  CHECK(result_with("g++", constants) == "0 7");
  CHECK(result_with("clang++", constants) == "0 7");
  CHECK(result_with("g++", folder.read("stale.cpp.bin")) == "8 0");
  const std::string truncated = result_with("clang++", constants.substr(0, 1000));
  CHECK((truncated == "8 0" || truncated.ends_with("failed")));

  emit_file(folder / "table.s", Format::assembly, with_table(3), {.target = "generic"});
  CHECK(folder.run("cc main.o table.s && ./a.out") == "0 3");
}

TEST_CASE("a failed run leaves the old files") {
  const Workshop folder;
  folder.write("table.cpp", "old");
  std::filesystem::create_directory(folder / "table.cpp.bin");
  CHECK_REFUSED(emit_file(folder / "table.cpp", Format::cpp, with_table(1)), "cannot write");
  CHECK_REFUSED(emit_file(folder / "table.cpp", Format::object, with_table(1), {.target = "none"}), "no target");
  CHECK(folder.read("table.cpp") == "old");
  CHECK(std::distance(std::filesystem::directory_iterator(folder / "."), {}) == 2);
}

}  // namespace
}  // namespace tenloom::testing
