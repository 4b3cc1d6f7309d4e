// tenloom_fuzz_seeds FOLDER
//
// Writes the first inputs of each reader's fuzzer in FOLDER/READER, from the test cases, the manual and random
// programs.

#include <filesystem>

#include <fmt/format.h>

#include <tenloom/runtime/npy.hpp>

#include "runtime/files.hpp"
#include "tests/fuzz/safetensors_file.hpp"
#include "tests/operators/cases.hpp"
#include "tests/support/trials.hpp"

namespace tenloom::fuzzing {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t random_programs = 40;

void add(const fs::path& folder, std::string_view bytes) {
  fs::create_directories(folder);
  write_file(folder / fmt::format("seed-{:016x}", std::hash<std::string_view>{}(bytes)), {bytes});
}

/// A block that is only a schedule belongs to the last def.
void add_blocks(const fs::path& folder, const std::string& page) {
  constexpr std::string_view fence = "```ten\n";
  std::string definition;
  for (std::size_t at = page.find(fence); at != std::string::npos; at = page.find(fence, at)) {
    at += fence.size();
    const std::string block = page.substr(at, page.find("```", at) - at);
    if (!block.starts_with("schedule")) definition = block;
    add(folder, block.starts_with("schedule") ? definition + block : block);
  }
}

void write_seeds(const fs::path& source, const fs::path& folder) {
  for (const fs::path& path : fs::recursive_directory_iterator(source / "tests/cases")) {
    if (path.extension() == ".ten") add(folder / "ten", read_file(path));
    if (path.extension() == ".json") add(folder / "jaxpr", read_file(path));
    if (path.extension() == ".npy" && fs::file_size(path) < 1024) {
      add(folder / "npy", read_file(path));
      add(folder / "safetensors", safetensors_file(std::vector{load_npy(path), Array(boolean, {2})}));
    }
  }
  for (const fs::path& page : fs::directory_iterator(source / "docs")) add_blocks(folder / "ten", read_file(page));
  for (const testing::OperatorCase& example : testing::load_operator_cases(source / "tests/cases/operators")) {
    add(folder / "ten", example.fixed);
    add(folder / "ten", example.symbolic);
  }
  for (std::uint64_t seed = 0; seed < random_programs; ++seed) {
    const testing::Trial trial = testing::make_trial(seed, 1);
    add(folder / "ten", trial.function + trial.schedule);
  }
  add(folder / "ten", R"(def f() -> y { y = constant("w.npy") + constant("w.safetensors", "t0") })");
}

}  // namespace
}  // namespace tenloom::fuzzing

int main(int count, char** words) {
  if (count != 2) {
    fmt::print(stderr, "usage: tenloom_fuzz_seeds FOLDER\n");
    return 2;
  }
  tenloom::fuzzing::write_seeds(TENLOOM_SOURCE, words[1]);
}
