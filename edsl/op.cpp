#include "edsl/op.hpp"

#include <algorithm>
#include <array>

namespace tenloom {
namespace {

using enum OpClass;

constexpr OpInfo function(Op op, std::string_view name, int arity, OpClass op_class) {
  return {op, name, "", 0, arity, op_class};
}

constexpr std::array table = {
    OpInfo{Op::add, "add", "+", 9, 2, number},
    OpInfo{Op::sub, "subtract", "-", 9, 2, number},
    OpInfo{Op::mul, "multiply", "*", 10, 2, number},
    OpInfo{Op::div, "divide", "/", 10, 2, number},
    OpInfo{Op::mod, "mod", "%", 10, 2, number},
    OpInfo{Op::neg, "negative", "-", 11, 1, number},
    function(Op::abs, "abs", 1, number),
    function(Op::min, "min", 2, ordered),
    function(Op::max, "max", 2, ordered),
    function(Op::stop_gradient, "stop_gradient", 1, ordered),
    function(Op::fma, "fma", 3, real),
    function(Op::sqrt, "sqrt", 1, real),
    function(Op::floor, "floor", 1, real),
    function(Op::ceil, "ceil", 1, real),
    function(Op::trunc, "trunc", 1, real),
    function(Op::round, "round", 1, real),
    function(Op::exp, "exp", 1, library),
    function(Op::exp2, "exp2", 1, library),
    function(Op::expm1, "expm1", 1, library),
    function(Op::log, "log", 1, library),
    function(Op::log2, "log2", 1, library),
    function(Op::log10, "log10", 1, library),
    function(Op::log1p, "log1p", 1, library),
    function(Op::sin, "sin", 1, library),
    function(Op::cos, "cos", 1, library),
    function(Op::tan, "tan", 1, library),
    function(Op::asin, "asin", 1, library),
    function(Op::acos, "acos", 1, library),
    function(Op::atan, "atan", 1, library),
    function(Op::sinh, "sinh", 1, library),
    function(Op::cosh, "cosh", 1, library),
    function(Op::tanh, "tanh", 1, library),
    function(Op::asinh, "asinh", 1, library),
    function(Op::acosh, "acosh", 1, library),
    function(Op::atanh, "atanh", 1, library),
    function(Op::erf, "erf", 1, library),
    function(Op::erfc, "erfc", 1, library),
    function(Op::sigmoid, "sigmoid", 1, library),
    function(Op::cbrt, "cbrt", 1, library),
    function(Op::pow, "pow", 2, library),
    function(Op::atan2, "atan2", 2, library),
    function(Op::fmod, "fmod", 2, library),
    OpInfo{Op::bit_and, "bitwise_and", "&", 5, 2, bits},
    OpInfo{Op::bit_or, "bitwise_or", "|", 3, 2, bits},
    OpInfo{Op::bit_xor, "bitwise_xor", "^", 4, 2, bits},
    OpInfo{Op::bit_not, "invert", "~", 11, 1, bits},
    OpInfo{Op::shift_left, "left_shift", "<<", 8, 2, integer},
    OpInfo{Op::shift_right, "right_shift", ">>", 8, 2, integer},
    OpInfo{Op::equal, "equal", "==", 6, 2, comparison},
    OpInfo{Op::not_equal, "not_equal", "!=", 6, 2, comparison},
    OpInfo{Op::less, "less", "<", 7, 2, comparison},
    OpInfo{Op::less_equal, "less_equal", "<=", 7, 2, comparison},
    OpInfo{Op::logical_and, "logical_and", "&&", 2, 2, logical},
    OpInfo{Op::logical_or, "logical_or", "||", 1, 2, logical},
    function(Op::select, "select", 3, selection),
    OpInfo{Op::logical_not, "logical_not", "!", 11, 1, logical},
    function(Op::cast, "cast", 1, conversion),
    function(Op::saturate, "saturate", 1, conversion),
    function(Op::bitcast, "bitcast", 1, conversion),
    function(Op::truncating_div, "truncating_div", 2, integer),
    function(Op::truncating_mod, "truncating_mod", 2, integer),
};

static_assert(std::ranges::is_sorted(table, {}, &OpInfo::op) &&
              table.size() == static_cast<std::size_t>(Op::truncating_mod) + 1);

}  // namespace

const OpInfo& info(Op op) { return table[static_cast<std::size_t>(op)]; }

std::span<const OpInfo> language_ops() { return std::span(table).first(static_cast<std::size_t>(Op::truncating_div)); }

std::optional<Op> op_named(std::string_view name) {
  for (const OpInfo& row : language_ops()) {
    if (row.name == name) return row.op;
  }
  return std::nullopt;
}

std::optional<Op> op_with_symbol(std::string_view symbol, int arity) {
  for (const OpInfo& row : language_ops()) {
    if (row.symbol == symbol && row.arity == arity) return row.op;
  }
  return std::nullopt;
}

}  // namespace tenloom
