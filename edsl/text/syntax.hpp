#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "edsl/text/source.hpp"

namespace tenloom::text {

inline constexpr int deepest_nesting = 200;

/// A piece of a text, as written. The comments list each kind's children; `x?` may be missing and `x...` repeats.
struct Syntax {
  enum class Kind : std::uint8_t {
    name,
    number,
    string,
    symbol,       ///< An operator, or the word `strided`.
    group,        ///< Things of one kind, with commas between them or not.
    definition,   ///< name, group of parameters, group of outputs, statement...
    parameter,    ///< name, symbol?, name of the type, list?
    output,       ///< name, name of the input that it overwrites?
    statement,    ///< group of names, group of bindings?, expression
    requirement,  ///< group of arguments
    schedule,     ///< name, step...
    step,         ///< name of the stage?, name of the primitive, group of arguments, group of names?
    chain,        ///< operand, (symbol, operand)...; with no precedence applied
    prefixed,     ///< symbol..., operand
    applied,      ///< name, then a group for a call's arguments or a list for a read's indices
    list,         ///< expression...
    map,          ///< list of names, expression, statement...
    binding,      ///< name, begin?, end
    option,       ///< name, expression
  };

  Kind kind;
  std::string_view text;  ///< Part of the source.
  std::vector<Syntax> children;

  const Syntax& operator[](std::size_t position) const { return children[position]; }
};

/// The items of a list, or else the syntax itself.
inline std::span<const Syntax> items_of(const Syntax& syntax) {
  return syntax.kind == Syntax::Kind::list ? std::span(syntax.children) : std::span(&syntax, 1);
}

/// A group of the definitions and schedules in `source`.
Syntax parse_syntax(const std::shared_ptr<const Source>& source);

Place place_of(const std::shared_ptr<const Source>& source, const Syntax& syntax);

/// What a name or a string stands for, without its quotes and escapes.
std::string unquote(const Syntax& syntax);
/// `name` as the parser reads it: in backquotes unless it is a plain word.
std::string quote_name(std::string_view name);
std::string quote_string(std::string_view text);

}  // namespace tenloom::text
