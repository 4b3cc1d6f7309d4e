#include "codegen/cpp/runtime_parts.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <vector>

#include "runtime/fork_guard.hpp"

namespace tenloom::loops::cpp {
namespace {

struct Part {
  std::string_view name;
  std::string_view text;
  Identifiers uses;
};

struct Header {
  std::string_view text;
  std::vector<std::string_view> system_includes;
  std::vector<std::string_view> embedded_includes;
  bool for_target = false;
  std::vector<Part> parts;
};

/// The text of `line` after `prefix`, up to `end`.
std::string_view between(std::string_view line, std::string_view prefix, char end) {
  line.remove_prefix(prefix.size());
  return line.substr(0, line.find(end));
}

Header parse_header(std::string_view text) {
  constexpr std::string_view part_start = "/// `";
  constexpr std::string_view embedded_include = "#include \"runtime/embedded/";
  constexpr std::string_view public_include = "#include <tenloom/runtime/";
  Header header{.text = text};
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view line = text.substr(at, text.find('\n', at) - at);
    std::size_t length = line.size();
    if (line.starts_with(part_start)) {
      length = std::min(text.find(fmt::format("\n\n{}", part_start), at), text.find("\n\n}  // namespace", at)) - at;
      const std::string_view part = text.substr(at, length);
      header.parts.push_back({between(line, part_start, '`'), part, identifiers_in(part)});
    }
    if (line.starts_with(public_include)) {
      header.embedded_includes.push_back(between(line, public_include, '>'));
    } else if (line.starts_with("#include <")) {
      header.system_includes.push_back(line);
    }
    if (line.starts_with(embedded_include)) header.embedded_includes.push_back(between(line, embedded_include, '"'));
    if (line == "namespace {") header.for_target = true;
    at += length + 1;
  }
  return header;
}

const std::map<std::string_view, Header>& headers() {
  const ForkGuard guard;
  static const auto parsed = [] {
    const std::map<std::string_view, std::string_view> texts = {
#include "embedded_headers.inc"
    };
    std::map<std::string_view, Header> result;
    for (const auto& [name, text] : texts) result.emplace(name, parse_header(text));
    return result;
  }();
  return parsed;
}

void add_after_includes(const Header& header, std::vector<const Header*>& order) {
  if (std::ranges::find(order, &header) != order.end()) return;
  for (const std::string_view name : header.embedded_includes) add_after_includes(headers().at(name), order);
  order.push_back(&header);
}

/// Adds every header but those of instruction sets to `order`, and picks from those that are compiled `for_target`, or
/// from those that are not.
RuntimeParts pick_parts(const Identifiers& used, std::vector<const Header*> order, bool for_target) {
  for (const auto& [name, header] : headers()) {
    if (!name.starts_with("simd_")) add_after_includes(header, order);
  }

  // A part uses only earlier ones, so one pass from the end finds them all.
  std::set<std::string_view> wanted(used.begin(), used.end());
  std::set<std::string_view> hidden;
  RuntimeParts result;
  for (const Header* header : order | std::views::reverse) {
    if (header->for_target != for_target) continue;
    for (const Part& part : header->parts | std::views::reverse) {
      if (!wanted.contains(part.name) || hidden.contains(part.name)) continue;
      if (part.uses.count(part.name) == 1) hidden.insert(part.name);
      wanted.insert(part.uses.begin(), part.uses.end());
      result.includes.insert(header->system_includes.begin(), header->system_includes.end());
      result.code.insert(0, fmt::format("{}\n\n", part.text));
    }
  }
  return result;
}

}  // namespace

RuntimeParts target_parts(const Identifiers& used, const Target& target) {
  // The target's own header comes before any that calls its operations.
  std::vector<const Header*> first;
  const auto own = headers().find(fmt::format("simd_{}.hpp", target.name));
  if (own != headers().end()) add_after_includes(own->second, first);
  return pick_parts(used, std::move(first), true);
}

RuntimeParts shared_parts(const Identifiers& used) { return pick_parts(used, {}, false); }

std::string_view context_declarations() {
  constexpr std::string_view last_line = "#endif\n";
  const std::string_view text = headers().at("context.hpp").text;
  const std::size_t start = text.find("#ifndef");
  return text.substr(start, text.rfind(last_line) + last_line.size() - start);
}

bool is_runtime_name(std::string_view name) {
  return std::ranges::any_of(headers() | std::views::values, [&](const Header& header) {
    return std::ranges::find(header.parts, name, &Part::name) != header.parts.end();
  });
}

}  // namespace tenloom::loops::cpp
