#include "runtime/npy_header.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>
#include <set>

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

namespace tenloom {
namespace {

constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

/// NumPy's kind and size: "f4". NumPy has no `bf16`, and saves that of ml_dtypes as two opaque bytes.
std::string code_of(DType type) {
  return type == bf16 ? "V2" : fmt::format("{}{}", name_of(type).front(), size_of(type));
}

std::optional<DType> dtype_coded(std::string_view code) {
  if (code == "b1") return boolean;
  if (code == "V2") return bf16;
  if (code.size() != 2) return std::nullopt;
  return dtype_named(fmt::format("{}{}", code[0], 8 * (code[1] - '0')));
}

/// The start of some text from the file, made safe to show.
std::string excerpt_of(std::string_view text) {
  std::string excerpt(text.substr(0, 24));
  std::ranges::replace_if(excerpt, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return excerpt.erase(excerpt.find_last_not_of(' ') + 1);
}

class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  NpyHeader parse() {
    std::set<std::string_view> missing = {"descr", "fortran_order", "shape"};
    expect("{");
    parse_items("}", [&] {
      const std::string_view key = parse_string();
      if (missing.erase(key) == 0) {
        throw Error(fmt::format("its header has the unknown or repeated key '{}'", excerpt_of(key)));
      }
      expect(":");
      if (key == "descr") parse_type();
      if (key == "fortran_order") header_.fortran_order = parse_bool();
      if (key == "shape") parse_shape();
    });
    skip_space();
    if (!rest_.empty()) fail("nothing more");
    if (!missing.empty()) throw Error(fmt::format("its header lacks '{}'", fmt::join(missing, "' and '")));
    return header_;
  }

 private:
  [[noreturn]] void fail(std::string_view wanted) const {
    if (rest_.empty()) throw Error(fmt::format("its header ends where {} is expected", wanted));
    throw Error(fmt::format("its header has \"{}\" where {} is expected", excerpt_of(rest_), wanted));
  }

  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(fmt::format("\"{}\"", token));
  }

  /// Items between commas, perhaps with a last comma, and then `close`.
  template <class ParseItem>
  void parse_items(std::string_view close, ParseItem parse_item) {
    while (!accept(close)) {
      parse_item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view parse_string() {
    skip_space();
    const bool quoted = rest_.starts_with('\'') || rest_.starts_with('"');
    const std::size_t end = quoted ? rest_.find(rest_[0], 1) : std::string_view::npos;
    if (end == std::string_view::npos) fail("a string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool parse_bool() {
    if (accept("True")) return true;
    if (accept("False")) return false;
    fail("True or False");
  }

  void parse_type() {
    const std::string help = "convert it with astype() to bool, an integer type or a float of up to 64 bits";
    if (accept("[")) throw Error("its elements are records, which are not supported", help);
    const std::string_view text = parse_string();
    const bool has_order = text.find_first_of("<>|=") == 0;
    const std::optional<DType> type = dtype_coded(text.substr(has_order ? 1 : 0));
    if (!type) throw Error(fmt::format("its element type '{}' is not supported", excerpt_of(text)), help);
    header_.type = *type;
    header_.swapped = (text[0] == '<' || text[0] == '>') && text[0] != native_order;
  }

  void parse_shape() {
    expect("(");
    parse_items(")", [&] {
      std::int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc()) fail("an extent that fits 64 bits");
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // As Python 2 wrote its long integers.
      header_.shape.push_back(extent);
    });
  }

  std::string_view rest_;
  NpyHeader header_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view text) { return HeaderParser(text).parse(); }

std::string print_npy_header(DType type, std::span<const std::int64_t> shape) {
  return fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                     size_of(type) == 1 ? '|' : native_order, code_of(type), fmt::join(shape, ", "),
                     shape.size() == 1 ? "," : "");
}

}  // namespace tenloom
