#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <tenloom/runtime/dtype.hpp>

namespace tenloom {

/// The largest rank of an Array or a tensor.
inline constexpr int max_rank = 32;

/// A row-major array that owns or views its memory. Copies share the elements, and copying allocates nothing.
class Array {
 public:
  /// A new array of zeros.
  Array(DType type, std::vector<std::int64_t> shape);

  /// A new array whose elements are not set.
  static Array uninitialized(DType type, std::vector<std::int64_t> shape);

  /// A view of memory that the caller keeps alive, or that `owner` does. A view of const memory cannot be an output.
  static Array view(DType type, std::vector<std::int64_t> shape, void* data, std::shared_ptr<const void> owner = {});
  static Array view(DType type, std::vector<std::int64_t> shape, const void* data,
                    std::shared_ptr<const void> owner = {});

  /// A new array that holds a copy of `values`, which must be as many as `shape` asks for.
  template <class T>
  static Array of(std::vector<std::int64_t> shape, const std::vector<T>& values) {
    Array array = uninitialized(dtype_of<T>, std::move(shape));
    array.require_size(values.size());
    T* next = array.mutable_values<T>().data();
    for (const T value : values) *next++ = value;
    return array;
  }

  DType dtype() const;
  std::span<const std::int64_t> shape() const;
  int rank() const { return static_cast<int>(shape().size()); }
  /// The number of elements.
  std::int64_t size() const;
  std::int64_t bytes() const { return size() * size_of(dtype()); }
  bool is_writable() const;

  const void* data() const;
  /// Throws if the array is a view of const memory.
  void* mutable_data() const;

  /// The elements in row-major order. Throws unless `T` is the element type.
  template <class T>
  std::span<const T> values() const {
    require_dtype(dtype_of<T>);
    return {static_cast<const T*>(data()), static_cast<std::size_t>(size())};
  }
  template <class T>
  std::span<T> mutable_values() const {
    require_dtype(dtype_of<T>);
    return {static_cast<T*>(mutable_data()), static_cast<std::size_t>(size())};
  }

  /// A new array with the same elements.
  Array clone() const;

 private:
  struct Header;
  explicit Array(std::shared_ptr<const Header> header) : header_(std::move(header)) {}
  void require_dtype(DType type) const;
  void require_size(std::size_t count) const;

  std::shared_ptr<const Header> header_;
};

}  // namespace tenloom
