#pragma once

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <span>
#include <string>

#include <fmt/format.h>

#include <tenloom/runtime/array.hpp>

namespace tenloom::fuzzing {

/// A safetensors file of contiguous arrays, which are named t0, t1 and so on. The library itself writes none.
inline std::string safetensors_file(std::span<const Array> arrays) {
  std::string header = R"({"__metadata__":{"format":"pt"})";
  std::string elements;
  for (const Array& array : arrays) {
    std::string type(name_of(array.dtype()));
    std::ranges::transform(type, type.begin(), [](unsigned char letter) { return std::toupper(letter); });
    header += fmt::format(R"(,"t{}":{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})", &array - arrays.data(),
                          type, fmt::join(array.shape(), ","), elements.size(), elements.size() + array.bytes());
    elements.append(static_cast<const char*>(array.data()), array.bytes());
  }
  header += '}';
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + elements;
}

}  // namespace tenloom::fuzzing
