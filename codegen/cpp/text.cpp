#include "codegen/cpp/text.hpp"

#include <algorithm>
#include <climits>
#include <iterator>

namespace tenloom::loops::cpp {
namespace {

constexpr int line_width = 120;
/// However deep the indent, a line has room for this much.
constexpr int least_room = 60;

/// Of one string literal, escapes included. It ends a little sooner if it can do so between words.
constexpr std::size_t literal_width = 100;

/// The best space at which to break `line` so that its first part fits `room`: the least nested, after an item of a
/// list if there is one, and the last of those. Failing that, the first one beyond.
std::size_t break_in(std::string_view line, std::size_t room) {
  std::size_t best = std::string_view::npos;
  int best_cost = INT_MAX;
  int nesting = 0;
  bool in_string = false;
  for (std::size_t at = 1; at < line.size() && (at <= room || best_cost == INT_MAX); ++at) {
    const char before = line[at - 1];
    if (before == '"') in_string = !in_string;
    if (in_string) continue;
    if (before == '(' || before == '[' || before == '{') ++nesting;
    if (before == ')' || before == ']' || before == '}') --nesting;
    const int cost = 2 * nesting + (before == ',' || before == '"' ? 0 : 1);
    const bool string_follows = line.substr(at).starts_with(" \"");
    if (line[at] == ' ' && (at >= room / 3 || string_follows) && cost <= best_cost) {
      best = at;
      best_cost = cost;
    }
  }
  return best;
}

/// The position just after the next `end`, or the end of `code`.
std::size_t skip_past(std::string_view code, std::size_t from, std::string_view end) {
  const std::size_t found = code.find(end, from);
  return found == std::string_view::npos ? code.size() : found + end.size();
}

}  // namespace

void Writer::open(std::string_view head) {
  line("{}{}{{", head, head.empty() ? "" : " ");
  ++depth_;
}

void Writer::otherwise() {
  --depth_;
  open("} else");
}

void Writer::close(std::string_view after) {
  --depth_;
  line("}}{}", after);
}

void Writer::comment(std::string_view text) {
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    text_ += fmt::format("{:{}}//{}", "", 2 * depth_, end == 0 ? "" : " ");
    for (const char character : text.substr(0, end)) {
      // A backslash, also as a trigraph, would join the next line to this one.
      const bool joins = character == '\\' || (character == '/' && text_.ends_with("?\?"));
      if (character >= ' ' && character <= '~' && !joins)
        text_ += character;
      else
        text_ += fmt::format("\\x{:02x}", static_cast<unsigned char>(character));
    }
    text_ += '\n';
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

void Writer::add_line(std::string_view line) {
  for (int indent = 2 * depth_; !line.empty(); indent = 2 * depth_ + 4) {
    const std::size_t room = std::max(line_width - indent, least_room);
    const std::size_t end = line.size() <= room ? line.size() : std::min(break_in(line, room), line.size());
    text_ += fmt::format("{:{}}{}\n", "", indent, line.substr(0, end));
    line.remove_prefix(std::min(end + 1, line.size()));
  }
}

std::string string_literal(std::string_view bytes) {
  std::string text = "\"";
  for (std::size_t at = 0, start = 0; at < bytes.size(); ++at) {
    const std::size_t width = text.size() - start;
    if (width >= literal_width || (width >= literal_width * 4 / 5 && text.ends_with(' ')))
      start = text.append("\" \"").size();
    const char byte = bytes[at];
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?') {
      text += byte;
    } else {
      // An escape ends after three digits, or at whatever is no digit.
      const bool digit_follows = at + 1 < bytes.size() && bytes[at + 1] >= '0' && bytes[at + 1] <= '9';
      fmt::format_to(std::back_inserter(text), "\\{:0{}o}", static_cast<unsigned char>(byte), digit_follows ? 3 : 1);
    }
  }
  return text + '"';
}

bool is_word_character(char character) {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
         (character >= '0' && character <= '9') || character == '_';
}

Identifiers identifiers_in(std::string_view code) {
  Identifiers found;
  for (std::size_t at = 0; at < code.size();) {
    const std::string_view before = code.substr(0, at);
    const std::string_view rest = code.substr(at);
    if (rest.starts_with("//")) {
      at = skip_past(code, at, "\n");
    } else if (rest.starts_with("/*")) {
      at = skip_past(code, at, "*/");
    } else if (rest.starts_with('"')) {
      at = skip_past(code, at + 1, "\"");
    } else {
      const std::size_t length = std::ranges::find_if_not(rest, is_word_character) - rest.begin();
      const bool qualified = before.ends_with('.') || before.ends_with("->") || before.ends_with("std::");
      if (length > 0 && !qualified) found.insert(rest.substr(0, length));
      at += std::max<std::size_t>(length, 1);
    }
  }
  return found;
}

}  // namespace tenloom::loops::cpp
