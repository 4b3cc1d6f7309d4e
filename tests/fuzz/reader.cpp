#include "tests/fuzz/reader.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <fmt/format.h>

#include <tenloom/codegen/jit.hpp>
#include <tenloom/runtime/npy.hpp>

#include "runtime/files.hpp"
#include "tests/fuzz/safetensors_file.hpp"

namespace tenloom::fuzzing {
namespace {

namespace fs = std::filesystem;

/// Lowering takes many times as long as reading, so only one short program in eight gets that far.
bool is_lowered(const std::string& text) { return text.size() <= 600 && std::hash<std::string>{}(text) % 8 == 0; }

struct Folder : TemporaryFolder {
  Folder() {
    const Array weights = Array::of<float>({2, 2}, {1, 2, 3, 4});
    save_npy(path() / "w.npy", weights);
    write_file(path() / "w.safetensors", {safetensors_file({&weights, 1})});
  }
};

/// Some file systems wait for the disk when a file replaces another.
fs::path vacant_path(std::string_view name) {
  fs::path path = temporary_path(name);
  fs::remove(path);
  return path;
}

std::string_view bytes_of(const Array& array) {
  return {static_cast<const char*>(array.data()), static_cast<std::size_t>(array.bytes())};
}

}  // namespace

void require(bool holds, std::string_view promise) {
  if (holds) return;
  fmt::print(stderr, "broken: {}\n", promise);
  std::abort();
}

fs::path temporary_path(std::string_view name) {
  static const Folder folder;
  return folder.path() / name;
}

fs::path file_holding(std::string_view bytes) {
  fs::path path = vacant_path("input");
  write_file(path, {bytes});
  return path;
}

void check_array(const Array& array) {
  const std::string_view bytes = bytes_of(array);
  require(array.dtype() != boolean || std::ranges::all_of(bytes, [](char byte) { return byte == 0 || byte == 1; }),
          "a bool is 0 or 1");
  const fs::path path = vacant_path("saved.npy");
  save_npy(path, array);
  const Array again = load_npy(path);
  require(
      again.dtype() == array.dtype() && std::ranges::equal(again.shape(), array.shape()) && bytes_of(again) == bytes,
      "a saved array loads equal");
}

void check_module(const Module& module) {
  const std::string text = to_text(module);
  const Module again = parse(text);
  require(std::ranges::equal(module.programs(), again.programs(), {}, &Program::function, &Program::function),
          "a printed function reads back equal");
  if (is_lowered(text)) unless_refused([&] { return emit_loops(module.back(), {.target = "avx2"}); });
}

std::string_view edge_number(std::size_t choice) {
  // clang-format off
  static constexpr auto numbers = std::to_array<std::string_view>({
      "0", "1", "2", "3", "-1", "-2", "32", "33", "128", "256", "1025", "65536", "2147483647", "2147483648",
      "-2147483648", "4294967296", "1099511627776", "4503599627370496", "1152921504606846976", "-1152921504606846976",
      "4611686018427387904", "9223372036854775807", "-9223372036854775808", "18446744073709551615", "0.5", "-0.0",
      "1e39", "1e308", "1e-320"});
  // clang-format on
  return numbers[choice % numbers.size()];
}

std::size_t replace_input(const std::optional<std::string>& changed, std::uint8_t* data, std::size_t size,
                          std::size_t capacity) {
  if (!changed || changed->size() > capacity) return LLVMFuzzerMutate(data, size, capacity);
  std::ranges::copy(*changed, data);
  return changed->size();
}

}  // namespace tenloom::fuzzing
