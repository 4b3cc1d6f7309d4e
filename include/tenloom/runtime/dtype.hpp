#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <tenloom/runtime/half.hpp>
#include <type_traits>

namespace tenloom {

/// The type of a tensor's elements. `boolean` is one byte in memory, and is spelled "bool" in text.
enum class DType : std::uint8_t { boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64 };
using enum DType;

/// The name that text has for a type, and the type of such a name.
std::string_view name_of(DType type);
std::optional<DType> dtype_named(std::string_view name);

/// The kinds of type. A bool is none of them, and a half is a float of 16 bits.
constexpr bool is_float(DType type) { return type >= f16; }
constexpr bool is_half(DType type) { return type == f16 || type == bf16; }
constexpr bool is_signed(DType type) { return type >= i8 && type <= i64; }
constexpr bool is_unsigned(DType type) { return type >= u8 && type <= u64; }
constexpr bool is_integer(DType type) { return is_signed(type) || is_unsigned(type); }

/// Calls `visitor` with a zero of the C++ type that holds one element of `type`.
template <class Visitor>
constexpr decltype(auto) visit_dtype(DType type, Visitor&& visitor) {
  switch (type) {
    case boolean: return visitor(bool{});
    case i8: return visitor(std::int8_t{});
    case i16: return visitor(std::int16_t{});
    case i32: return visitor(std::int32_t{});
    case i64: return visitor(std::int64_t{});
    case u8: return visitor(std::uint8_t{});
    case u16: return visitor(std::uint16_t{});
    case u32: return visitor(std::uint32_t{});
    case u64: return visitor(std::uint64_t{});
    case f16: return visitor(Float16{});
    case bf16: return visitor(BFloat16{});
    case f32: return visitor(float{});
    case f64: break;
  }
  return visitor(double{});
}

/// A C++ type that holds the elements of a float type.
template <class T>
concept FloatElement = std::is_floating_point_v<T> || HalfFloat<T>;

/// The bytes that one element takes.
constexpr int size_of(DType type) {
  return visit_dtype(type, [](auto zero) { return static_cast<int>(sizeof zero); });
}

/// The integer type of 1, 2, 4 or 8 bytes.
constexpr DType integer_type(int bytes, bool with_sign) {
  const int step = bytes == 8 ? 3 : bytes / 2;
  return static_cast<DType>(static_cast<int>(with_sign ? i8 : u8) + step);
}

/// The element type that the C++ type `T` holds.
template <class T>
  requires(std::is_arithmetic_v<T> && sizeof(T) <= 8) || HalfFloat<T>
constexpr DType dtype_of = std::is_same_v<std::remove_cv_t<T>, bool> ? boolean
                           : HalfFloat<T>                ? (std::is_same_v<std::remove_cv_t<T>, Float16> ? f16 : bf16)
                           : std::is_floating_point_v<T> ? (sizeof(T) == 4 ? f32 : f64)
                                                         : integer_type(sizeof(T), std::is_signed_v<T>);

}  // namespace tenloom
