#include "schedules/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include <tenloom/runtime/npy.hpp>

#include "edsl/text/print.hpp"
#include "edsl/text/read.hpp"
#include "edsl/text/syntax.hpp"
#include "runtime/embedded/float_mode.hpp"
#include "runtime/files.hpp"
#include "runtime/format.hpp"
#include "schedules/steps.hpp"

namespace tenloom {
namespace {

/// A constant of more elements than this is too long to read in a text.
constexpr std::int64_t largest_written_out = 64;

Module parse_from(std::string_view text, const std::filesystem::path& path, std::vector<std::filesystem::path> files) {
  const embedded::DefaultFloatMode mode;
  const text::Document document = text::read(text, path);
  std::vector<Program> programs;
  for (const auto& [function, steps] : document.entries) {
    if (steps)
      programs.emplace_back(apply_steps(function, *steps));
    else
      programs.emplace_back(function);
  }
  files.insert(files.end(), document.constant_files.begin(), document.constant_files.end());
  return {std::move(programs), std::move(files)};
}

std::string print(std::span<const Program> programs, const text::ConstantFile& file_of) {
  const embedded::DefaultFloatMode mode;
  std::vector<text::Entry> entries;
  for (const Program& program : programs) {
    entries.push_back(
        {program.function(), program.schedule() ? std::optional(steps_of(*program.schedule())) : std::nullopt});
  }
  return text::print(entries, file_of);
}

/// Text would not keep a NaN's payload.
bool has_nan(const Array& values) {
  return visit_dtype(values.dtype(), [&]<class T>(T) {
    if constexpr (FloatElement<T>)
      return std::ranges::any_of(values.values<T>(), [](double value) { return std::isnan(value); });
    return false;
  });
}

/// `name` with nothing in it that a file system could take amiss.
std::string file_word(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name.substr(0, 60);
}

}  // namespace

Module parse(std::string_view text, const std::filesystem::path& path) { return parse_from(text, path, {}); }

Module load_text(const std::filesystem::path& path) {
  return parse_from(InputFile(path).read(text::largest_text + 1), path, {path});
}

std::string to_text(const Module& module) {
  return print(module.programs(), [](auto&&...) { return std::nullopt; });
}

void save_text(const std::filesystem::path& path, const Module& module) {
  std::vector<std::pair<std::string, Array>> files;
  const std::string text =
      print(module.programs(), [&](const std::string& name, const Array& values) -> std::optional<std::string> {
        if (values.size() <= largest_written_out && !has_nan(values)) return std::nullopt;
        // The name depends on the contents, so no file that an older text needs is ever changed.
        const std::size_t digest = std::hash<std::string_view>{}({static_cast<const char*>(values.data()),
                                                                  static_cast<std::size_t>(values.bytes())}) ^
                                   std::hash<std::string>{}(describe(values.dtype(), values.shape()));
        return files
            .emplace_back(fmt::format("{}.{}.{:016x}.npy", path.stem().string(), file_word(name), digest), values)
            .first;
      });
  for (const auto& [file, values] : files) save_npy(path.parent_path() / file, values);
  write_file(path, {text});
}

std::string text_with(const Program& program, const text::ConstantFile& file_of) {
  return print({&program, 1}, file_of);
}

std::string outline_text(const Program& program) {
  return text_with(program, [](const std::string&, const Array& values) {
    return values.size() <= largest_written_out ? std::nullopt
                                                : std::optional(describe(values.dtype(), values.shape()));
  });
}

}  // namespace tenloom
