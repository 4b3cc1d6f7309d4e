#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tenloom/edsl/function.hpp>
#include <tenloom/schedules/schedule.hpp>

namespace tenloom {

/// What can be compiled: a Schedule, or a Function that is left to the automatic one.
class Program {
 public:
  // NOLINTBEGIN(*-explicit-*)
  Program(Function function) : function_(std::move(function)) {}
  Program(Schedule schedule) : function_(schedule.function()), schedule_(std::move(schedule)) {}
  // NOLINTEND(*-explicit-*)

  const Function& function() const { return function_; }
  const std::optional<Schedule>& schedule() const { return schedule_; }

 private:
  Function function_;
  std::optional<Schedule> schedule_;
};

/// One or more programs with different names, which are read, printed or emitted together.
class Module {
 public:
  // NOLINTBEGIN(*-explicit-*)
  Module(std::vector<Program> programs, std::vector<std::filesystem::path> files = {});
  Module(std::initializer_list<Program> programs) : Module(std::vector<Program>(programs)) {}
  template <std::convertible_to<Program> One>
  Module(const One& program) : Module(std::vector<Program>{Program(program)}) {}
  // NOLINTEND(*-explicit-*)

  const std::vector<Program>& programs() const { return programs_; }
  /// The last program, which is the default.
  const Program& back() const { return programs_.back(); }
  const Program& operator[](std::string_view name) const;
  /// The files that it was read from, if any: the text, and its constants.
  const std::vector<std::filesystem::path>& files() const { return files_; }

 private:
  std::vector<Program> programs_;
  std::vector<std::filesystem::path> files_;
};

/// Reads the text language. `path` names the text in messages, and the files of its constants are relative to it.
/// A mistake throws a SourceError.
Module parse(std::string_view text, const std::filesystem::path& path = "text");
/// Reads a `.ten` file.
Module load_text(const std::filesystem::path& path);

/// Text that parses to an equal module. Constants are written out in it.
std::string to_text(const Module& module);
/// The same in a file, with each large constant in an `.npy` file beside it.
void save_text(const std::filesystem::path& path, const Module& module);

}  // namespace tenloom
