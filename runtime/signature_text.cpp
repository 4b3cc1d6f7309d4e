#include "runtime/signature_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

namespace tenloom {
namespace {

using Kind = Size::Kind;

struct Operation {
  Kind kind;
  std::string_view word;
};

constexpr auto operations = std::to_array<Operation>({{Kind::add, "+"},
                                                      {Kind::multiply, "*"},
                                                      {Kind::divide, "/"},
                                                      {Kind::modulo, "%"},
                                                      {Kind::min, "min"},
                                                      {Kind::max, "max"}});

std::string encode(std::string_view text) {
  std::string word = "'";
  for (const char byte : text) {
    const bool plain = byte >= ' ' && byte <= '~' && byte != '\'' && byte != '%';
    word += plain ? std::string(1, byte) : fmt::format("%{:02x}", static_cast<unsigned char>(byte));
  }
  return word + "'";
}

std::string encode(const Size::Token& token) {
  if (token.kind == Kind::constant) return fmt::to_string(token.value);
  if (token.kind == Kind::dimension) return fmt::format("${}", token.value);
  return std::string(std::ranges::find(operations, token.kind, &Operation::kind)->word);
}

/// Each size, after a space.
std::string encode(std::span<const Size> sizes) {
  std::string text;
  for (const Size& size : sizes) {
    if (size.tokens.size() <= 1) {
      text += " " + (size.tokens.empty() ? "0" : encode(size.tokens[0]));
      continue;
    }
    text += " ( " + encode(size.text);
    for (const Size::Token& token : size.tokens) text += " " + encode(token);
    text += " )";
  }
  return text;
}

std::string encode(std::string_view role, const Parameter& parameter) {
  return fmt::format(" {} {} {}{}{}{}", role, encode(parameter.name), name_of(parameter.type), encode(parameter.shape),
                     parameter.strided ? " strided" : "",
                     parameter.overwrites ? fmt::format(" overwrites {}", *parameter.overwrites) : "");
}

class Decoder {
 public:
  explicit Decoder(std::string_view text) : rest_(text) {}

  Signature decode() {
    expect(accept("function"));
    signature_.name = text();
    while (accept("dimension")) signature_.dimensions.push_back(text());
    while (accept("input")) signature_.inputs.push_back(parameter());
    while (accept("output")) signature_.outputs.push_back(parameter());
    while (accept("require")) {
      std::string message = text();
      signature_.requirements.push_back({sizes(), std::move(message)});
    }
    while (accept("fault")) signature_.faults.push_back(text());
    expect(accept("scratch"));
    signature_.shared_scratch = size();
    signature_.worker_scratch = size();
    expect(rest_.empty());
    return std::move(signature_);
  }

 private:
  void expect(bool holds) const {
    if (!holds) throw Error(fmt::format("a signature is damaged before \"{}\"", rest_.substr(0, 40)));
  }

  /// The next word, which has spaces only if it is in quotes.
  std::string_view peek() const {
    return rest_.substr(0, rest_.find(' ', rest_.starts_with('\'') ? rest_.find('\'', 1) : 0));
  }

  std::string_view take() {
    const std::string_view word = peek();
    rest_.remove_prefix(std::min(word.size() + 1, rest_.size()));
    return word;
  }

  bool accept(std::string_view word) { return peek() == word && !take().empty(); }

  std::int64_t number(std::string_view digits, int base = 10) const {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
    expect(error == std::errc() && end == digits.data() + digits.size());
    return value;
  }

  std::int64_t position(std::string_view digits, std::size_t count) const {
    const std::int64_t value = number(digits);
    expect(static_cast<std::size_t>(value) < count);
    return value;
  }

  std::string text() {
    const std::string_view word = take();
    expect(word.size() >= 2 && word.starts_with('\'') && word.ends_with('\''));
    std::string bytes;
    for (std::size_t at = 1; at + 1 < word.size(); at += word[at] == '%' ? 3 : 1)
      bytes += word[at] == '%' ? static_cast<char>(number(word.substr(at + 1, 2), 16)) : word[at];
    return bytes;
  }

  Size::Token operand() {
    const std::string_view word = take();
    if (!word.starts_with('$')) return {Kind::constant, number(word)};
    return {Kind::dimension, position(word.substr(1), signature_.dimensions.size())};
  }

  Size size() {
    if (!accept("(")) {
      const Size::Token token = operand();
      return {{token}, token.kind == Kind::constant ? fmt::to_string(token.value) : signature_.dimensions[token.value]};
    }
    Size result{.text = text()};
    int depth = 0;
    while (!accept(")")) {
      const auto* operation = std::ranges::find(operations, peek(), &Operation::word);
      const bool is_operation = operation != operations.end() && accept(operation->word);
      result.tokens.push_back(is_operation ? Size::Token{operation->kind} : operand());
      depth += is_operation ? -1 : 1;
      expect(depth > 0);
    }
    expect(depth == 1);
    return result;
  }

  std::vector<Size> sizes() {
    std::vector<Size> result;
    while (rest_.find_first_of("($-0123456789") == 0) result.push_back(size());
    return result;
  }

  Parameter parameter() {
    Parameter result{.name = text()};
    const std::optional<DType> type = dtype_named(take());
    expect(type.has_value());
    result.type = *type;
    result.shape = sizes();
    result.strided = accept("strided");
    if (accept("overwrites")) result.overwrites = position(take(), signature_.inputs.size());
    return result;
  }

  std::string_view rest_;
  Signature signature_;
};

}  // namespace

std::string encode_signature(const Signature& signature) {
  std::string text = "function " + encode(signature.name);
  for (const std::string& dimension : signature.dimensions) text += " dimension " + encode(dimension);
  for (const Parameter& input : signature.inputs) text += encode("input", input);
  for (const Parameter& output : signature.outputs) text += encode("output", output);
  for (const auto& [any_of, message] : signature.requirements) text += " require " + encode(message) + encode(any_of);
  for (const std::string& fault : signature.faults) text += " fault " + encode(fault);
  // No message spells these two out.
  const std::array scratch = {Size{signature.shared_scratch.tokens}, Size{signature.worker_scratch.tokens}};
  return text + " scratch" + encode(scratch);
}

Signature decode_signature(std::string_view text) { return Decoder(text).decode(); }

}  // namespace tenloom
