#include <tenloom/codegen/emit.hpp>

#include <ranges>
#include <set>
#include <vector>

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

#include "codegen/as_build.hpp"
#include "codegen/compile.hpp"
#include "codegen/cpp/names.hpp"
#include "codegen/cpp/print.hpp"
#include "codegen/llvm/backend.hpp"
#include "edsl/graph.hpp"
#include "runtime/files.hpp"
#include "runtime/toolchain.hpp"

namespace tenloom {
namespace {

namespace fs = std::filesystem;
using loops::LargeConstants;

void check_symbols(const Module& module) {
  std::vector<std::string> names;
  for (const Program& program : module.programs()) names.push_back(program.function().name());
  loops::cpp::check_exported_names(names);
}

/// The targets of a comma-separated list, once each. The order of `all_targets` puts the best first.
std::set<const Target*> targets_in(std::string_view list) {
  if (list.empty()) return {&target_named(list)};
  std::set<const Target*> targets;
  for (const auto name : list | std::views::split(','))
    targets.insert(&target_named(std::string_view(name.begin(), name.end())));
  return targets;
}

/// The module's functions, for each of the targets.
std::vector<std::vector<loops::Program>> compile_module(const Module& module, const Options& options) {
  check_symbols(module);
  if (options.threads < 0) throw Error(fmt::format("cannot run on {} threads", options.threads));
  std::vector<std::vector<loops::Program>> compiled;
  for (const Target* target : targets_in(options.target)) {
    compiled.emplace_back();
    for (const Program& program : module.programs())
      compiled.back().push_back(loops::compile(program, *target, options.strict));
  }
  return compiled;
}

loops::Standalone print_module(const Module& module, const Options& options, LargeConstants place) {
  return print_standalone(compile_module(module, options), place, options.threads);
}

/// Writes the source and any file of constants, and replaces neither until both are whole.
void write_source(const fs::path& path, const loops::Standalone& code) {
  PendingFile source(path, {code.source});
  if (!code.constants.empty()) write_file(fs::path(path) += loops::constants_suffix, {code.constants});
  source.commit();
}

std::string build(const Module& module, const Options& options, Artifact artifact) {
  // Assembly would only name a file of constants, where the others take in its bytes.
  const LargeConstants place = artifact == Artifact::assembly ? LargeConstants::inside : LargeConstants::beside;
  const TemporaryFolder folder;
  const fs::path source = folder.path() / "kernel.cpp";
  write_source(source, print_module(module, options, place));
  return read_file(compile_file(source, artifact));
}

void write_format(const fs::path& path, Format format, const Module& module, const Options& options) {
  switch (format) {
    case Format::cpp: {
      // A pipe or a device has nothing beside it.
      const LargeConstants place = is_replaceable(path) ? LargeConstants::beside : LargeConstants::inside;
      return write_source(path, print_module(module, options, place));
    }
    case Format::header: return write_file(path, {emit_header(module)});
    case Format::llvm: return write_file(path, {emit_llvm(module, options)});
    case Format::assembly: return write_file(path, {build(module, options, Artifact::assembly)});
    case Format::object: return write_file(path, {build(module, options, Artifact::object)});
    case Format::shared: return write_file(path, {build(module, options, Artifact::library)});
  }
}

}  // namespace

std::string emit_cpp(const Module& module, const Options& options) {
  return loops::as_build(options, [&] { return print_module(module, options, LargeConstants::inside).source; });
}

std::string emit_header(const Module& module) {
  check_symbols(module);
  std::vector<Signature> signatures;
  for (const Program& program : module.programs()) signatures.push_back(signature_of(program.function()));
  return loops::print_header(signatures);
}

std::string emit_llvm(const Module& module, const Options& options) {
  if (targets_in(options.target).size() > 1) {
    throw Error(fmt::format("LLVM IR is for one target, not for the list {}", options.target),
                "name one target, or emit C++, assembly, an object or a shared library");
  }
  return loops::as_build(options, [&] { return print_llvm(compile_module(module, options)[0], options.threads); });
}

void emit_file(const fs::path& path, Format format, const Module& module, const Options& options) {
  loops::as_build(options, [&] { write_format(path, format, module, options); });
}

}  // namespace tenloom
