#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace tenloom {

/// A fixed number of unset elements that stay off the heap unless they are very many, so that a call need not allocate.
template <class T>
class SmallBuffer {
 public:
  explicit SmallBuffer(std::size_t size) : elements_(local_.data(), size) {
    if (size <= local_.size()) return;
    spilled_.resize(size);
    elements_ = spilled_;
  }
  SmallBuffer(const SmallBuffer&) = delete;
  SmallBuffer& operator=(const SmallBuffer&) = delete;

  T& operator[](std::size_t position) { return elements_[position]; }
  std::span<T> span() { return elements_; }

 private:
  std::array<T, 512> local_;
  std::vector<T> spilled_;
  std::span<T> elements_;
};

}  // namespace tenloom
