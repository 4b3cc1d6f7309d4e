#include <fmt/format.h>

#include <tenloom/tenloom.hpp>

#include "cli/output.hpp"
#include "cli/requests.hpp"
#include "runtime/files.hpp"

namespace tenloom::cli {
namespace {

namespace fs = std::filesystem;

Module choose_functions(const EmitRequest& request, const Module& module) {
  if (request.functions.empty()) return request.takes_module() ? module : Module(module.back());
  std::vector<Program> chosen;
  for (const std::string& name : request.functions) chosen.push_back(module[name]);
  return chosen;
}

/// The code in a format that is text, all in one piece.
std::string code_of(Format format, const Module& module, const Options& options) {
  // In a file, C++ would leave its large constants to a second one.
  if (format == Format::cpp) return emit_cpp(module, options);
  const TemporaryFolder folder;
  emit_file(folder.path() / "code", format, module, options);
  return read_file(folder.path() / "code");
}

void write(Format format, const Module& module, const EmitRequest& request) {
  if (request.output)
    emit_file(*request.output, format, module, request.options);
  else
    print(code_of(format, module, request.options));
}

void write(View view, const Module& module, const EmitRequest& request) {
  const auto write_string = [&](const std::string& text) {
    request.output ? write_file(*request.output, {text}) : print(text);
  };
  const auto write_module = [&](const Module& shown) {
    request.output ? save_text(*request.output, shown) : print(to_text(shown));
  };
  const Program& program = module.back();
  switch (view) {
    case View::loops: return write_string(emit_loops(program, request.options));
    case View::dot: return write_string(to_dot(program.function()));
    case View::jaxpr: return request.output ? save_jaxpr(*request.output, program) : print(to_jaxpr(program));
    case View::text: return write_module(module);
    case View::schedule:
      return write_module(program.schedule() ? *program.schedule()
                                             : auto_schedule(program.function(), request.options));
  }
}

/// A path as make, Ninja and CMake read it in a rule.
std::string escape_for_make(const fs::path& path) {
  std::string escaped;
  for (const char letter : path.string()) {
    if (letter == ' ' || letter == '\t' || letter == '#') escaped += '\\';
    if (letter == '$') escaped += '$';
    escaped += letter;
  }
  return escaped;
}

std::string dependency_rule(const fs::path& target, const Module& module) {
  std::vector<std::string> sources;
  for (const fs::path& file : module.files()) sources.push_back(escape_for_make(file));
  return fmt::format("{}: {}\n", escape_for_make(target), fmt::join(sources, " "));
}

}  // namespace

void perform(const EmitRequest& request) {
  const Module module = load_module(request.file);
  if (request.output) check_destination(*request.output, module);
  if (request.depfile) check_destination(*request.depfile, module);
  if (const auto* format = std::get_if<Format>(&request.form); request.output && format && *format == Format::cpp) {
    const std::filesystem::path constants = std::filesystem::path(*request.output) += ".bin";
    check_destination(constants, module);
    if (request.depfile &&
        std::filesystem::weakly_canonical(*request.depfile) == std::filesystem::weakly_canonical(constants)) {
      throw Error(fmt::format("{} is kept for the constants of the source", constants.string()),
                  "give --depfile another path");
    }
  }
  std::visit([&](auto form) { write(form, choose_functions(request, module), request); }, request.form);
  if (request.depfile) write_file(*request.depfile, {dependency_rule(*request.output, module)});
}

}  // namespace tenloom::cli
