#include "codegen/cpp/constants.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <vector>

#include "codegen/cpp/expression.hpp"
#include "codegen/cpp/text.hpp"

namespace tenloom::loops::cpp {
namespace {

constexpr std::int64_t most_numbers = 256;
constexpr std::size_t bytes_line_width = 110;

std::vector<std::string> numbers_in(std::string_view bytes, DType type) {
  std::vector<std::string> numbers;
  visit_dtype(type, [&]<class T>(T element) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof element) {
      std::memcpy(&element, &bytes[at], sizeof element);
      const Scalar scalar = Scalar::of(type, +element);
      numbers.push_back(sizeof element < 4 ? to_string(scalar) : literal(scalar).text);
    }
  });
  return numbers;
}

/// String literals that together hold `bytes`, each on a new line.
std::string quoted(std::string_view bytes) {
  std::string text;
  for (std::size_t at = 0; at < bytes.size();) {
    text += "\n    \"";
    for (const std::size_t start = text.size(); at < bytes.size() && text.size() - start < bytes_line_width; ++at) {
      const char byte = bytes[at];
      if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?') {
        text += byte;
      } else {
        // An escape ends after three digits, or at whatever is no digit.
        const bool digit_follows = at + 1 < bytes.size() && bytes[at + 1] >= '0' && bytes[at + 1] <= '9';
        fmt::format_to(std::back_inserter(text), "\\{:0{}o}", static_cast<unsigned char>(byte), digit_follows ? 3 : 1);
      }
    }
    text += '"';
  }
  return text;
}

}  // namespace

EmbeddedConstant embed_constant(std::string_view name, const BufferInfo& buffer) {
  const Array& array = *buffer.data;
  const std::string_view bytes(static_cast<const char*>(array.data()), array.bytes());
  const std::string element = type_name({buffer.element});
  if (array.size() > most_numbers) {
    return {fmt::format("alignas(64) const char {}[] ={};\n", name, quoted(bytes)),
            fmt::format("reinterpret_cast<const {}*>({})", element, name)};
  }
  Writer out;
  out.line("alignas(64) const {} {}[{}] = {{{}}};", element, name, std::max<std::int64_t>(array.size(), 1),
           fmt::join(numbers_in(bytes, buffer.element), ", "));
  return {out.text(), std::string(name)};
}

}  // namespace tenloom::loops::cpp
