#include "runtime/format.hpp"

#include <system_error>

#include <fmt/format.h>

namespace tenloom {

std::string describe(DType type, std::span<const std::int64_t> shape) {
  return fmt::format("{}[{}]", name_of(type), fmt::join(shape, ", "));
}

std::string describe(DType type, std::span<const std::int64_t> shape, std::span<const std::int64_t> strides) {
  return fmt::format("{} with strides [{}]", describe(type, shape), fmt::join(strides, ", "));
}

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe_errno(int code) { return std::generic_category().message(code); }

}  // namespace tenloom
