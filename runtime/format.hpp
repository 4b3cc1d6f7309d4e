#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <tenloom/runtime/dtype.hpp>

namespace tenloom {

/// "f32[3, 4]".
std::string describe(DType type, std::span<const std::int64_t> shape);

/// "f32[3, 4] with strides [8, 1]".
std::string describe(DType type, std::span<const std::int64_t> shape, std::span<const std::int64_t> strides);

/// "1 input", "2 inputs". The plural of `noun` must end in a plain "s".
std::string count_of(std::size_t count, std::string_view noun);

/// What the system calls an `errno` value: "No such file or directory".
std::string describe_errno(int code);

}  // namespace tenloom
