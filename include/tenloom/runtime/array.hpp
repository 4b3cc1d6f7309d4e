#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <tenloom/runtime/dtype.hpp>

namespace tenloom {

/// The largest rank of an Array or a tensor.
inline constexpr int max_rank = 32;

/// An array that owns or views its memory. Copies share the elements, and copying allocates nothing.
///
/// A new array is contiguous: row-major, with no gaps. A crop or a strided view need not be.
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

  /// The same, for a pointer that gives the element type.
  template <class T>
  static Array view(std::vector<std::int64_t> shape, T* data, std::shared_ptr<const void> owner = {}) {
    return view(dtype_of<T>, std::move(shape), data, std::move(owner));
  }

  /// The same, for `values` that must be as many as `shape` asks for.
  template <class T, std::size_t Extent>
  static Array view(std::vector<std::int64_t> shape, std::span<T, Extent> values,
                    std::shared_ptr<const void> owner = {}) {
    require_size(dtype_of<T>, shape, values.size());
    return view(std::move(shape), values.data(), std::move(owner));
  }

  /// A view in which a step along each axis moves by that axis's stride. Strides count elements, not bytes, and may be
  /// zero or negative; `data` is the element whose indices are all 0.
  static Array strided_view(DType type, std::vector<std::int64_t> shape, std::vector<std::int64_t> strides, void* data,
                            std::shared_ptr<const void> owner = {});
  static Array strided_view(DType type, std::vector<std::int64_t> shape, std::vector<std::int64_t> strides,
                            const void* data, std::shared_ptr<const void> owner = {});

  /// A new array that holds a copy of `values`, which must be as many as `shape` asks for.
  template <class T>
  static Array of(std::vector<std::int64_t> shape, const std::vector<T>& values) {
    require_size(dtype_of<T>, shape, values.size());
    Array array = uninitialized(dtype_of<T>, std::move(shape));
    T* next = array.mutable_values<T>().data();
    for (const T value : values) *next++ = value;
    return array;
  }

  /// The type of the elements, and the extent of each axis.
  DType dtype() const;
  std::span<const std::int64_t> shape() const;
  /// For each axis, how many elements apart its neighbours lie.
  std::span<const std::int64_t> strides() const;
  /// The number of axes.
  int rank() const { return static_cast<int>(shape().size()); }
  /// The number of elements.
  std::int64_t size() const;
  /// What the elements take, without any gaps between them.
  std::int64_t bytes() const { return size() * size_of(dtype()); }
  /// False for a view of const memory.
  bool is_writable() const;
  /// Whether the elements lie in row-major order with no gaps. An empty array's do, and the stride of an axis of extent
  /// 1 does not matter.
  bool is_contiguous() const;

  /// The element whose indices are all 0.
  const void* data() const;
  /// Throws if the array is a view of const memory.
  void* mutable_data() const;

  /// The elements in row-major order. Throws unless `T` is the element type and the array is contiguous.
  template <class T>
  std::span<const T> values() const {
    require_values(dtype_of<T>);
    return {static_cast<const T*>(data()), static_cast<std::size_t>(size())};
  }
  template <class T>
  std::span<T> mutable_values() const {
    require_values(dtype_of<T>);
    return {static_cast<T*>(mutable_data()), static_cast<std::size_t>(size())};
  }

  /// A view of the box of that `shape` whose first element is at `start`. It shares this array's memory and its owner.
  /// Throws unless the box lies inside this array.
  Array crop(const std::vector<std::int64_t>& start, std::vector<std::int64_t> shape) const;

  /// A new, contiguous array with the same elements.
  Array clone() const;
  /// This array if it is contiguous, and otherwise a clone.
  Array contiguous() const { return is_contiguous() ? *this : clone(); }

 private:
  struct Header;
  explicit Array(std::shared_ptr<const Header> header) : header_(std::move(header)) {}
  void require_values(DType type) const;
  static void require_size(DType type, std::span<const std::int64_t> shape, std::size_t count);

  std::shared_ptr<const Header> header_;
};

}  // namespace tenloom
