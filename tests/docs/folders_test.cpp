// Holds each #include to the table of folders in docs/architecture.md.

#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "runtime/files.hpp"

namespace tenloom::testing {
namespace {

/// What the files below a folder may include, by how its path starts. Standard headers have no folder and are free.
struct Rule {
  std::string folder;
  std::vector<std::string> allowed;
};

/// The first that matches a file counts.
std::vector<Rule> folder_rules() {
  const auto plus = [](std::vector<std::string> list, const std::vector<std::string>& more) {
    list.insert(list.end(), more.begin(), more.end());
    return list;
  };
  const std::vector<std::string> system = {"sys/", "fmt/", "nlohmann/"};
  const std::vector<std::string> public_runtime = {"tenloom/detail/nodes.hpp", "tenloom/runtime/"};
  const auto public_edsl = plus(public_runtime, {"tenloom/detail/", "tenloom/edsl/"});
  const auto public_schedules = plus(public_edsl, {"tenloom/schedules/"});
  const auto runtime = plus(plus(system, public_runtime), {"runtime/"});
  const auto edsl = plus(plus(runtime, public_edsl), {"edsl/"});
  const auto schedules = plus(edsl, {"schedules/", "tenloom/schedules/"});
  const auto codegen = plus(schedules, {"codegen/", "tenloom/codegen/"});
  return {
      {"include/tenloom/runtime/", public_runtime},
      {"include/tenloom/edsl/", public_edsl},
      {"include/tenloom/detail/", public_edsl},
      {"include/tenloom/schedules/", public_schedules},
      {"include/", {"tenloom/"}},
      {"runtime/embedded/", {"runtime/embedded/", "tenloom/runtime/tile_arguments.hpp", "sys/"}},
      {"runtime/", plus(runtime, {"dlpack/"})},
      {"edsl/text/grammar.cpp", plus(edsl, {"boost/"})},
      {"edsl/", edsl},
      {"schedules/", schedules},
      {"codegen/llvm/", plus(codegen, {"llvm/", "llvm-c/"})},
      {"codegen/proofs/sets.cpp", plus(codegen, {"isl/"})},
      {"codegen/", codegen},
      {"cli/", plus(system, {"tenloom/", "cli/", "CLI/", "runtime/files.hpp"})},
      {"python/", plus(system, {"tenloom/", "python/", "nanobind/", "dlpack/"})},
      {"examples/", {"tenloom/", "fmt/"}},
  };
}

TEST_CASE("each folder includes only what it may use") {
  const std::vector<Rule> rules = folder_rules();
  int includes = 0;
  for (const char* top : {"include", "runtime", "edsl", "schedules", "codegen", "cli", "python", "examples"}) {
    for (const auto& entry :
         std::filesystem::recursive_directory_iterator(std::filesystem::path(TENLOOM_SOURCE) / top)) {
      const std::string file = entry.path().lexically_relative(TENLOOM_SOURCE);
      if (!file.ends_with(".cpp") && !file.ends_with(".hpp")) continue;
      const Rule& rule = *std::ranges::find_if(rules, [&](const Rule& each) { return file.starts_with(each.folder); });
      std::istringstream lines(read_file(entry.path()));
      for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with("#include ")) continue;
        const std::string header = line.substr(10, line.find_first_of("\">", 10) - 10);
        const auto covers = [&](const std::string& start) { return header.starts_with(start); };
        INFO(file, " includes ", header);
        CHECK((header.find('/') == std::string::npos || std::ranges::any_of(rule.allowed, covers)));
        ++includes;
      }
    }
  }
  CHECK(includes > 1000);
}

}  // namespace
}  // namespace tenloom::testing
