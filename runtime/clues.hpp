#pragma once

#include <cstddef>
#include <vector>

#include "runtime/signature.hpp"

namespace tenloom {

/// An extent that is linear in a named dimension, and so gives its value once the extent's other dimensions are known.
struct Clue {
  std::size_t tensor;  ///< A position among the inputs followed by the outputs.
  std::size_t axis;
  std::size_t dimension;
  std::vector<std::size_t> others;
  bool alone;  ///< Whether the extent is just the dimension.
};

/// Every clue of a signature: the inputs' before the outputs', and within each, those that stand alone first.
std::vector<Clue> find_clues(const Signature& signature);

}  // namespace tenloom
