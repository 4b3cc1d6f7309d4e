#include <tenloom/schedules/module.hpp>

#include <fmt/format.h>

#include <unordered_set>

#include "edsl/text/source.hpp"

namespace tenloom {

Module::Module(std::vector<Program> programs, std::vector<std::filesystem::path> files)
    : programs_(std::move(programs)), files_(std::move(files)) {
  if (programs_.empty()) throw Error("a module needs at least one function");
  std::unordered_set<std::string> names;
  for (const Program& program : programs_) {
    const std::string& name = program.function().name();
    if (!names.insert(name).second) throw Error(fmt::format("a module has two functions named {}", name));
  }
}

const Program& Module::operator[](std::string_view name) const {
  std::vector<std::string> names;
  for (const Program& program : programs_) {
    if (names.emplace_back(program.function().name()) == name) return program;
  }
  throw Error(fmt::format("there is no function named {}", name),
              text::suggest(name, names, fmt::format("there are: {}", fmt::join(names, ", "))));
}

}  // namespace tenloom
