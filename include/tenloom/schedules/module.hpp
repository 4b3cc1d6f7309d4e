#pragma once

#include <filesystem>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tenloom/detail/nodes.hpp>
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
  Program(Function function, std::shared_ptr<const detail::JaxprDocument> source)
      : function_(std::move(function)), jaxpr_(std::move(source)) {}

  /// What it computes, and how, if that was given.
  const Function& function() const { return function_; }
  const std::optional<Schedule>& schedule() const { return schedule_; }
  /// What it was translated from, if that is a jaxpr.
  const detail::JaxprDocument* jaxpr() const { return jaxpr_.get(); }

 private:
  Function function_;
  std::optional<Schedule> schedule_;
  std::shared_ptr<const detail::JaxprDocument> jaxpr_;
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

  /// In their order.
  const std::vector<Program>& programs() const { return programs_; }
  /// The last program, which is the default.
  const Program& back() const { return programs_.back(); }
  /// The program of that name. Throws if there is none.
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

/// Reads a jaxpr in JSON, as a module of one function that is named after `path`. Its constants are in files below the
/// folder of `path`, unless `arrays` has one under the same name. A mistake throws a SourceError.
Module parse_jaxpr(std::string_view json, const std::filesystem::path& path = "jaxpr",
                   const std::map<std::string, Array>& arrays = {});
/// Reads such a file.
Module load_jaxpr(const std::filesystem::path& path);

/// JSON equal to that which `program` was read from. Throws if it was not.
std::string to_jaxpr(const Program& program);
/// The same in a file, with the files of its constants beside it.
void save_jaxpr(const std::filesystem::path& path, const Program& program);

/// `load_jaxpr` for a `.json` file, and otherwise `load_text`.
Module load_module(const std::filesystem::path& path);

}  // namespace tenloom
