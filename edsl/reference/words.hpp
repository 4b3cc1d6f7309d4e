#pragma once

// How the reference evaluator holds values. It works on a batch of points at once, each in a lane of its own.

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tenloom/runtime/half.hpp>

namespace tenloom::reference {

/// One value: an integer or bool widened to 64 bits, or the bits of a float.
using Word = std::uint64_t;

template <class T>
constexpr Word to_word(T value) {
  if constexpr (std::same_as<T, float>)
    return std::bit_cast<std::uint32_t>(value);
  else if constexpr (std::same_as<T, double>)
    return std::bit_cast<Word>(value);
  else if constexpr (HalfFloat<T>)
    return std::bit_cast<std::uint16_t>(value);
  else
    return static_cast<Word>(value);
}

template <class T>
constexpr T from_word(Word word) {
  if constexpr (std::same_as<T, float>)
    return std::bit_cast<float>(static_cast<std::uint32_t>(word));
  else if constexpr (std::same_as<T, double>)
    return std::bit_cast<double>(word);
  else if constexpr (HalfFloat<T>)
    return std::bit_cast<T>(static_cast<std::uint16_t>(word));
  else
    return static_cast<T>(word);
}

/// A view of one word for each lane, or of a single word that stands for all lanes.
class Lanes {
 public:
  Lanes() = default;
  explicit Lanes(std::span<const Word> words) : words_(words.data()), mask_(words.size() == 1 ? 0 : SIZE_MAX) {}

  Word operator[](std::size_t lane) const { return words_[lane & mask_]; }

 private:
  const Word* words_ = nullptr;
  std::size_t mask_ = 0;
};

}  // namespace tenloom::reference
