#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include <tenloom/detail/operations.hpp>

namespace tenloom {

using detail::Op;

/// Which types an operation takes and gives.
enum class OpClass : std::uint8_t {
  number,      ///< Integers or floats of one type, giving that type.
  ordered,     ///< As `number`, and bool too.
  real,        ///< Floats of one type, giving that type.
  library,     ///< As `real`, computed by a polynomial, or by the C library's function of the same name.
  bits,        ///< Integers or bools of one type, giving that type.
  integer,     ///< Integers of one type, giving that type.
  comparison,  ///< Any one type, giving bool.
  logical,     ///< Bools, giving bool.
  selection,   ///< A bool and two of one type, giving that type.
  conversion,  ///< Any type, giving the type asked for.
};

struct OpInfo {
  Op op;
  std::string_view name;    ///< As a function: "add", "exp".
  std::string_view symbol;  ///< As an operator, or empty: "+".
  int precedence;           ///< Of the operator, as in C: higher binds tighter.
  int arity;
  OpClass op_class;
};

const OpInfo& info(Op op);
/// The operations that a program may use: all but those that only the loop IR has.
std::span<const OpInfo> language_ops();
/// Each looks among those.
std::optional<Op> op_named(std::string_view name);
std::optional<Op> op_with_symbol(std::string_view symbol, int arity);

}  // namespace tenloom
