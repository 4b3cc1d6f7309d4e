#pragma once

// Writing and scanning C++ text.

#include <set>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace tenloom::loops::cpp {

/// Builds indented lines of code. A long line is broken at spaces outside its strings.
class Writer {
 public:
  explicit Writer(int depth = 0) : depth_(depth) {}

  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    add_line(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  /// Writes `head` and a brace, and indents what follows.
  void open(std::string_view head);
  /// Ends a block and opens its `else`.
  void otherwise();
  void close(std::string_view after = {});

  /// Writes any bytes as a comment that stays one, whatever they are.
  void comment(std::string_view text);
  /// Adds whole lines as they are.
  void paste(std::string_view lines) { text_ += lines; }

  const std::string& text() const { return text_; }

 private:
  void add_line(std::string_view line);

  std::string text_;
  int depth_;
};

/// Any bytes as a string literal, or as several in a row if they are many. None has a quotation mark inside it.
std::string string_literal(std::string_view bytes);

bool is_word_character(char character);

using Identifiers = std::multiset<std::string_view>;

/// The names that `code` looks up in its own scope: not members, nor those of `std`, nor words in comments and strings.
/// No string may hold a quotation mark.
Identifiers identifiers_in(std::string_view code);

}  // namespace tenloom::loops::cpp
