#include "codegen/cpp/constants.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include "codegen/cpp/expression.hpp"

namespace tenloom::loops::cpp {
namespace {

constexpr std::int64_t most_numbers = 256;
constexpr std::size_t most_bytes_inside = std::size_t{64} << 10;
constexpr std::size_t alignment = 64;

// The group and the .ifndef let two sources with the same constants link together, with or without link-time
// optimisation. Where the assembler accepts a file that is too short, .org pads it.
constexpr std::string_view inclusion =
    R"(// The large constants are in the file whose name is this one's and "{suffix}". Only the build needs it.
#ifndef TENLOOM_CONSTANTS_FILE
#define TENLOOM_CONSTANTS_FILE __FILE__ "{suffix}"
#endif
static_assert(
    [] {{
      for (const char* letter = TENLOOM_CONSTANTS_FILE; *letter != '\0'; ++letter) {{
        if (*letter == '"' || *letter == '\\' || *letter == '\n') return false;
      }}
      return true;
    }}(),
    "The assembler cannot read a path with a quotation mark, a backslash or a line break.");
__asm__(".ifndef {symbol}\n"
        ".pushsection .rodata.{symbol}, \"aG\", %progbits, {symbol}, comdat\n"
        ".weak {symbol}\n"
        ".hidden {symbol}\n"
        ".balign {alignment}\n"
        "{symbol}:\n"
        ".incbin \"" TENLOOM_CONSTANTS_FILE "\", 0, {bytes}\n"
        ".org {symbol} + {bytes}\n"
        ".popsection\n"
        ".endif");
extern "C" [[gnu::visibility("hidden")]] const char {symbol}[{bytes}];
#undef TENLOOM_CONSTANTS_FILE
)";

std::vector<std::string> numbers_in(std::string_view bytes, DType type) {
  std::vector<std::string> numbers;
  visit_dtype(type, [&]<class T>(T element) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof element) {
      std::memcpy(&element, &bytes[at], sizeof element);
      const Scalar scalar = Scalar::of(type, element);
      numbers.push_back(sizeof element < 4 ? to_string(scalar) : literal(scalar).text);
    }
  });
  return numbers;
}

}  // namespace

Constants::Constants(std::span<const std::vector<Program>> targets, LargeConstants place) {
  for (const std::vector<Program>& programs : targets) {
    for (const Program& program : programs) {
      for (const Buffer& buffer : program.procedures.back().buffers) {
        if (!buffer->data) continue;
        const auto [pointer, is_new] = pointers_.try_emplace(contents_of(*buffer));
        if (is_new) pointer->second = define(*buffer, place);
      }
    }
  }
  if (!has_file()) return;
  fingerprint_ = fmt::format("{:016x}", std::hash<std::string>()(file_));
  file_ += fingerprint_;
}

Constants::Contents Constants::contents_of(const BufferInfo& buffer) {
  return {buffer.element, std::string_view(static_cast<const char*>(buffer.data->data()), buffer.data->bytes())};
}

std::string Constants::define(const BufferInfo& buffer, LargeConstants place) {
  const std::string name = names_.take(buffer.name);
  const std::string element = type_name({buffer.element});
  const std::string_view bytes = contents_of(buffer).second;
  if (buffer.data->size() <= most_numbers) {
    inside_.line("alignas({}) const {} {}[{}] = {{{}}};", alignment, element, name,
                 std::max<std::int64_t>(buffer.data->size(), 1), fmt::join(numbers_in(bytes, buffer.element), ", "));
    return "constants::" + name;
  }
  if (place == LargeConstants::inside || bytes.size() <= most_bytes_inside) {
    inside_.line("alignas({}) const char {}[] = {};", alignment, name, string_literal(bytes));
  } else {
    file_.resize((file_.size() + alignment - 1) / alignment * alignment);
    beside_.push_back({name, file_.size()});
    file_ += bytes;
  }
  return fmt::format("reinterpret_cast<const {}*>(constants::{})", element, name);
}

std::vector<std::string> Constants::pointers_for(const Program& program) const {
  std::vector<std::string> pointers;
  for (const Buffer& buffer : program.procedures.back().buffers) {
    if (buffer->data) pointers.push_back(pointers_.at(contents_of(*buffer)));
  }
  return pointers;
}

std::string Constants::declarations() const {
  if (!has_file()) return "";
  return fmt::format(inclusion, fmt::arg("suffix", constants_suffix), fmt::arg("symbol", file_symbol()),
                     fmt::arg("alignment", alignment), fmt::arg("bytes", file_.size()));
}

std::string Constants::definitions() const {
  if (pointers_.empty()) return "";
  Writer out;
  out.line("namespace constants {{");
  out.paste(inside_.text());
  for (const auto& [name, offset] : beside_)
    out.line("constexpr const char* {} = ::{} + {};", name, file_symbol(), offset);
  out.line("}}  // namespace constants");
  if (has_file()) {
    out.paste("\n");
    out.comment("The file ends in a fingerprint of its contents.");
    out.open("bool constants_match()");
    out.line("return __builtin_memcmp({} + {}, \"{}\", {}) == 0;", file_symbol(), file_.size() - fingerprint_.size(),
             fingerprint_, fingerprint_.size());
    out.close();
  }
  return out.text();
}

}  // namespace tenloom::loops::cpp
