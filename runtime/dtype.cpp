#include <tenloom/runtime/dtype.hpp>

#include <algorithm>
#include <array>

namespace tenloom {
namespace {

/// In the order of DType.
constexpr auto dtype_names = std::to_array<std::string_view>(
    {"bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "bf16", "f32", "f64"});

}  // namespace

std::string_view name_of(DType type) { return dtype_names.at(static_cast<std::size_t>(type)); }

std::optional<DType> dtype_named(std::string_view name) {
  const auto found = std::ranges::find(dtype_names, name);
  if (found == dtype_names.end()) return std::nullopt;
  return static_cast<DType>(found - dtype_names.begin());
}

}  // namespace tenloom
