#pragma once

// What a command line can ask for. Each `perform` throws an Error for the user's mistake.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <tenloom/codegen/check.hpp>
#include <tenloom/codegen/emit.hpp>

namespace tenloom::cli {

/// A function, and what to call it with.
struct Invocation {
  std::filesystem::path file;
  std::optional<std::string> function;  ///< Nothing for the file's last.
  std::vector<std::filesystem::path> inputs;
  bool random = false;  ///< Whether seeded values stand in for `inputs`.
  std::vector<DimensionValue> dimensions;
  bool reference = false;  ///< Whether the reference evaluator stands in for a back end.
  Options options;

  const Program& program_in(const Module& module) const { return function ? module[*function] : module.back(); }
};

struct RunRequest {
  Invocation invocation;
  std::vector<std::filesystem::path> outputs;  ///< Empty to print them.
  bool compare = false;
};

struct BenchRequest {
  Invocation invocation;
  bool json = false;
  bool profile = false;
  double seconds = 0.5;
};

struct TuneRequest {
  Invocation invocation;  ///< With no inputs, they are random.
  double budget = 30;
  std::optional<std::filesystem::path> output;
};

struct CheckRequest {
  std::filesystem::path file;
  std::optional<std::string> function;  ///< Nothing for the file's last.
  CheckOptions options;
};

/// What `emit` writes to be read, as a Format is written to be built.
enum class View : std::uint8_t { loops, schedule, text, jaxpr, dot };

struct EmitRequest {
  std::filesystem::path file;
  std::vector<std::string> functions;  ///< Empty for the default: see `takes_module`.
  std::variant<Format, View> form;
  std::optional<std::filesystem::path> output;
  std::optional<std::filesystem::path> depfile;  ///< Only with `output`.
  Options options;

  /// Whether the form holds any number of functions, by default all. Otherwise it holds one, by default the last.
  bool takes_module() const { return std::holds_alternative<Format>(form) || std::get<View>(form) == View::text; }
};

/// The help or the version.
struct PrintRequest {
  std::string text;
};

using Request = std::variant<RunRequest, BenchRequest, CheckRequest, TuneRequest, EmitRequest, PrintRequest>;

void perform(const RunRequest& request);
void perform(const BenchRequest& request);
void perform(const CheckRequest& request);
void perform(const TuneRequest& request);
void perform(const EmitRequest& request);
void perform(const PrintRequest& request);

}  // namespace tenloom::cli
