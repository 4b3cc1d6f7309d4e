#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "runtime/signature.hpp"

namespace tenloom {

/// How many strides an entry takes for `parameter`.
inline std::size_t stride_count(const Parameter& parameter) {
  return parameter.strided && !parameter.shape.empty() ? parameter.shape.size() - 1 : 0;
}

/// The names of the integers that an entry takes after its arrays: the dimensions, then strides such as "x_stride0".
inline std::vector<std::string> size_names(const Signature& signature) {
  std::vector<std::string> names = signature.dimensions;
  for (const auto* parameters : {&signature.inputs, &signature.outputs}) {
    for (const Parameter& parameter : *parameters) {
      for (std::size_t axis = 0; axis < stride_count(parameter); ++axis)
        names.push_back(fmt::format("{}_stride{}", parameter.name, axis));
    }
  }
  return names;
}

}  // namespace tenloom
