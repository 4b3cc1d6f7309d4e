#include "runtime/clues.hpp"

#include <algorithm>
#include <set>
#include <tuple>

namespace tenloom {
namespace {

std::set<std::size_t> dimensions_in(const Size& size) {
  std::set<std::size_t> dimensions;
  for (const Size::Token& token : size.tokens) {
    if (token.kind == Size::Kind::dimension) dimensions.insert(token.value);
  }
  return dimensions;
}

/// Whether `size` is a polynomial of degree 1 in `dimension`.
bool is_linear(const Size& size, std::size_t dimension) {
  std::vector<int> degrees;
  for (const Size::Token& token : size.tokens) {
    if (token.kind == Size::Kind::constant) {
      degrees.push_back(0);
    } else if (token.kind == Size::Kind::dimension) {
      degrees.push_back(static_cast<std::size_t>(token.value) == dimension ? 1 : 0);
    } else {
      const int right = degrees.back();
      degrees.pop_back();
      int& left = degrees.back();
      left = token.kind == Size::Kind::multiply ? left + right : std::max(left, right);
      if (left > 0 && token.kind != Size::Kind::add && token.kind != Size::Kind::multiply) return false;
    }
  }
  return degrees.back() == 1;
}

void add_clues(std::span<const Parameter> parameters, std::size_t first_tensor, std::vector<Clue>& clues) {
  const std::size_t first_clue = clues.size();
  for (std::size_t position = 0; position < parameters.size(); ++position) {
    const std::vector<Size>& shape = parameters[position].shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::set<std::size_t> dimensions = dimensions_in(shape[axis]);
      for (const std::size_t dimension : dimensions) {
        if (!is_linear(shape[axis], dimension)) continue;
        std::vector<std::size_t> others(dimensions.begin(), dimensions.end());
        std::erase(others, dimension);
        clues.push_back({first_tensor + position, axis, dimension, std::move(others), shape[axis].tokens.size() == 1});
      }
    }
  }
  std::ranges::sort(std::span(clues).subspan(first_clue), {},
                    [](const Clue& clue) { return std::tuple(!clue.alone, clue.tensor, clue.axis, clue.dimension); });
}

}  // namespace

std::vector<Clue> find_clues(const Signature& signature) {
  std::vector<Clue> clues;
  add_clues(signature.inputs, 0, clues);
  add_clues(signature.outputs, signature.inputs.size(), clues);
  return clues;
}

}  // namespace tenloom
