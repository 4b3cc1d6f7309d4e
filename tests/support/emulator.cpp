#include "tests/support/emulator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "runtime/arguments.hpp"
#include "runtime/entry_sizes.hpp"
#include "tests/support/arrays.hpp"

namespace tenloom::testing {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view compiler = "aarch64-linux-gnu-g++";
constexpr std::string_view caller = "qemu-aarch64 -L /usr/aarch64-linux-gnu ./caller";
/// As many as the caller gives a kernel.
constexpr std::int64_t workers = 3;

/// A compiler cache may have made this file's name relative to the build folder.
fs::path source_folder() { return fs::canonical((runtime_library().parent_path() / __FILE__).parent_path() / "../.."); }

void add_strides(std::span<const Parameter> parameters, std::span<const Array> arrays,
                 std::vector<std::int64_t>& sizes) {
  for (std::size_t i = 0; i < arrays.size(); ++i)
    std::ranges::copy(arrays[i].strides().first(stride_count(parameters[i])), std::back_inserter(sizes));
}

}  // namespace

bool Emulator::is_installed() {
  return !Workshop().run(fmt::format("command -v {} && command -v qemu-aarch64", compiler)).ends_with("failed");
}

Emulator::Emulator() {
  // With a cache, these are compiled again only when they change.
  const std::string launcher = folder_.run("command -v ccache").ends_with("failed") ? "" : "ccache";
  for (const char* file : {"runtime/routines/neon.cpp", "tests/support/aarch64_caller.cc"}) {
    run_quietly(fmt::format(
        "out=$PWD && cd '{}' && {} {} -std=c++20 -O2 -ffp-contract=off -Wall -I. -Iinclude -c {} -o \"$out/{}.o\"",
        source_folder().string(), launcher, compiler, file, fs::path(file).stem().string()));
  }
  run_quietly(fmt::format("{} -pthread -rdynamic neon.o aarch64_caller.o -ldl -o caller", compiler));
}

std::string Emulator::check_routines() const { return folder_.run(fmt::format("{} routines", caller)); }

void Emulator::load(const Module& module) {
  for (const Program& program : module.programs()) {
    const std::string& name = program.function().name();
    const loops::Binary& binary = binaries_[name] =
        loops::make_binary(loops::compile(program, target_named("neon"), false), Backend::llvm);
    std::string objects;
    for (std::size_t part = 0; part < binary.files.size(); ++part) {
      folder_.write(fmt::format("part{}.o", part), binary.files[part]);
      objects += fmt::format(" part{}.o", part);
    }
    run_quietly(fmt::format("{} -shared -nostdlib{} -o {}.jit.so", compiler, objects, name));
  }
  emit_file(folder_ / "module.cpp", Format::cpp, module, {.target = "neon"});
  run_quietly(fmt::format("{} {} -shared -fPIC module.cpp -o module.so", compiler, user_flags));
}

std::string Emulator::fault(const Function& function, const std::vector<Array>& inputs, double tolerance,
                            const std::vector<DimensionValue>& dimensions) const {
  const std::string& name = function.name();
  const auto& [signature, constants, files] = binaries_.at(name);
  std::vector<std::int64_t> sizes = infer_dimensions(signature, inputs, dimensions);
  const std::int64_t scratch =
      *signature.shared_scratch.evaluate(sizes) + workers * *signature.worker_scratch.evaluate(sizes);
  const std::vector<Array> expected = evaluate(function, inputs, dimensions);
  add_strides(signature.inputs, inputs, sizes);
  add_strides(signature.outputs, expected, sizes);
  const std::vector<Array> from_llvm =
      call(fmt::format("jit ./{}.jit.so {}", name, scratch), inputs, expected, constants, sizes);
  const std::vector<Array> from_cpp = call(fmt::format("c ./module.so {}_with", name), inputs, expected, {}, sizes);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (const std::string difference = first_difference(from_llvm[i], expected[i], tolerance); !difference.empty())
      return fmt::format("{}, output {}, llvm: {}", name, i, difference);
    if (const std::string difference = first_difference(from_cpp[i], from_llvm[i]); !difference.empty())
      return fmt::format("{}, output {}, cpp: {}", name, i, difference);
  }
  return "";
}

void Emulator::run_quietly(const std::string& command) const {
  if (const std::string output = folder_.run(command); !output.empty())
    throw Error(fmt::format("{}: {}", command, output));
}

std::vector<Array> Emulator::call(const std::string& callee, const std::vector<Array>& inputs,
                                  const std::vector<Array>& expected, const std::vector<Array>& constants,
                                  const std::vector<std::int64_t>& dimensions) const {
  std::vector<std::string> files;
  const auto add_file = [&](std::string_view bytes) {
    folder_.write(files.emplace_back(fmt::format("array{}", files.size())), bytes);
  };
  const auto add_array = [&](const Array& array) {
    add_file({static_cast<const char*>(array.data()), static_cast<std::size_t>(array.bytes())});
  };
  std::ranges::for_each(inputs, add_array);
  for (const Array& output : expected) add_file(std::string(output.bytes(), '\xFF'));
  std::ranges::for_each(constants, add_array);
  run_quietly(fmt::format("{} {} {} -- {}", caller, callee, fmt::join(files, " "), fmt::join(dimensions, " ")));

  std::vector<Array> outputs;
  for (const Array& like : expected) {
    const std::string bytes = folder_.read(files[inputs.size() + outputs.size()]);
    std::memcpy(outputs.emplace_back(like.clone()).mutable_data(), bytes.data(), bytes.size());
  }
  return outputs;
}

}  // namespace tenloom::testing
