#include "codegen/cpp/source_file.hpp"

#include <algorithm>
#include <set>

#include "codegen/cpp/runtime_parts.hpp"
#include "codegen/cpp/text.hpp"

namespace tenloom::loops::cpp {
namespace {

constexpr std::string_view float_rules = R"(#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "This file relies on IEEE arithmetic: compile it without -ffast-math."
#endif
)";

// g++'s vectoriser fuses multiply-adds even when told not to, its early scheduler spills the sums of a tile, and its
// loop patterns turn a copy by whole vectors into a slower one.
constexpr std::string_view compiler_settings =
    R"(// Only the multiply-adds that are written as such may be fused. The warnings that are off misjudge generated code:
// they fire on a redundant test, an unread fact about the target, or an access that a mask or a bound rules out.
#if defined(__clang__)
#pragma clang fp contract(off)
#pragma clang diagnostic ignored "-Wunused-const-variable"
#else
#pragma GCC optimize("fp-contract=off", "no-tree-vectorize", "no-schedule-insns", "no-tree-loop-distribute-patterns")
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Waggressive-loop-optimizations"
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wtautological-compare"
)";

// What only another architecture's code uses is left over.
constexpr std::string_view several_architectures = "#pragma GCC diagnostic ignored \"-Wunused-function\"\n";

std::string heading(std::string_view title) { return fmt::format("// ---- {} ----\n\n", title); }

/// The architectures that `targets` name. An empty one stands for any.
std::set<std::string_view> architectures_of(std::span<const Functions> targets) {
  std::set<std::string_view> architectures;
  for (const Functions& functions : targets) architectures.insert(functions.target->architecture);
  return architectures;
}

std::string architecture_check(const std::set<std::string_view>& architectures) {
  if (architectures.contains("")) return "";
  return fmt::format("#if !defined(__{}__)\n#error \"This file was generated for {}.\"\n#endif\n",
                     fmt::join(architectures, "__) && !defined(__"), fmt::join(architectures, " or "));
}

std::string lines_of(const std::set<std::string_view>& lines) {
  return lines.empty() ? "" : fmt::format("{}\n", fmt::join(lines, "\n"));
}

/// `code` in a namespace named after `target`, and compiled for it whatever the compiler's flags.
std::string compiled_for(const Target& target, std::string_view code) {
  std::string scope = fmt::format("namespace {0} {{\n\n{1}\n}}  // namespace {0}\n", target.name, code);
  if (target.features.empty()) return scope;
  return fmt::format(R"(#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("{0}"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("{0}")
#endif

{1}
#if defined(__clang__)
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
)",
                     target.features, scope);
}

}  // namespace

std::string only_where_built(const Target& target, std::span<const Functions> targets, std::string lines) {
  if (lines.empty() || target.architecture.empty() || architectures_of(targets).size() == 1) return lines;
  return fmt::format("#if defined(__{}__)\n{}#endif\n", target.architecture, lines);
}

std::string assemble(const SourceFile& file) {
  std::vector<RuntimeParts> own_parts;
  std::vector<std::string> blocks;
  for (const Functions& functions : file.targets) {
    const Target& target = *functions.target;
    const RuntimeParts& parts = own_parts.emplace_back(target_parts(identifiers_in(functions.code), target));
    const std::string code = fmt::format(
        "{}{}{}{}", parts.code.empty() ? "" : heading(fmt::format("Vectors and kernels for {}", target.name)),
        parts.code, heading(fmt::format("The loops for {}", target.name)), functions.code);
    blocks.push_back(only_where_built(target, file.targets, compiled_for(target, code)));
  }
  const std::string targets = fmt::to_string(fmt::join(blocks, "\n"));

  Identifiers used = identifiers_in(targets);
  used.merge(identifiers_in(file.support));
  const RuntimeParts shared = shared_parts(used);

  std::string includes = "#include <stdint.h>\n" + lines_of(shared.includes);
  for (std::size_t index = 0; index < own_parts.size(); ++index) {
    std::erase_if(own_parts[index].includes, [&](std::string_view line) { return shared.includes.contains(line); });
    includes += only_where_built(*file.targets[index].target, file.targets, lines_of(own_parts[index].includes));
  }

  const std::set<std::string_view> architectures = architectures_of(file.targets);
  std::vector<std::string> sections = {
      file.opening,
      std::string(float_rules) + architecture_check(architectures),
      includes,
      fmt::format("{}{}", compiler_settings, architectures.size() > 1 ? several_architectures : ""),
      file.declarations,
      fmt::format("namespace {{\nnamespace {} {{\n", inner_namespace),
      heading("The runtime") + shared.code + targets,
      file.data.empty() ? "" : heading("Constants") + file.data,
      heading("The entry points") + file.support,
      fmt::format("}}  // namespace {}\n}}  // namespace\n", inner_namespace),
      file.exported,
  };
  std::erase(sections, "");
  return fmt::to_string(fmt::join(sections, "\n"));
}

}  // namespace tenloom::loops::cpp
