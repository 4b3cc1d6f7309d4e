#include "edsl/text/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace tenloom::text {
namespace {

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

std::string quoted(std::string_view text, char quote) {
  std::string result(1, quote);
  for (const char c : text) {
    if (c == quote || c == '\\') result += '\\';
    if (static_cast<unsigned char>(c) < ' ' || c == '\x7F')
      result += fmt::format("\\x{:02x}", c);
    else
      result += c;
  }
  return result + quote;
}

}  // namespace

Place place_of(const std::shared_ptr<const Source>& source, const Syntax& syntax) {
  return {source, static_cast<std::size_t>(syntax.text.data() - source->text.data())};
}

std::string unquote(const Syntax& syntax) {
  if (is_word_character(syntax.text[0])) return std::string(syntax.text);
  std::string result;
  for (std::size_t at = 1; at + 1 < syntax.text.size(); ++at) {
    const bool is_escaped = syntax.text[at] == '\\';
    if (is_escaped) ++at;
    if (is_escaped && syntax.text[at] == 'x') {
      unsigned char byte = 0;
      std::from_chars(&syntax.text[at + 1], &syntax.text[at + 3], byte, 16);
      result += static_cast<char>(byte);
      at += 2;
    } else {
      result += syntax.text[at];
    }
  }
  return result;
}

std::string quote_name(std::string_view name) {
  const bool is_word =
      !name.empty() && std::ranges::all_of(name, is_word_character) && (name[0] < '0' || name[0] > '9');
  return is_word ? std::string(name) : quoted(name, '`');
}

std::string quote_string(std::string_view text) { return quoted(text, '"'); }

}  // namespace tenloom::text
