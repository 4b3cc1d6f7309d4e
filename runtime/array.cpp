#include <tenloom/runtime/array.hpp>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

#include "runtime/embedded/memory.hpp"
#include "runtime/format.hpp"
#include "runtime/shape.hpp"

namespace tenloom {
namespace {

using Integers = std::span<const std::int64_t>;

void check_address(DType type, Integers shape, const void* data, std::int64_t size) {
  if (data == nullptr && size > 0) {
    throw Error(fmt::format("cannot view a null pointer as {}", describe(type, shape)));
  }
  if (reinterpret_cast<std::uintptr_t>(data) % size_of(type) != 0) {
    throw Error(fmt::format("cannot view address {} as {}: it is not a multiple of {}", data, describe(type, shape),
                            size_of(type)));
  }
}

/// Copies a non-empty box of elements to `to` in row-major order, and returns the end of the copy.
template <std::size_t element_bytes>
char* gather(const char* from, Integers shape, Integers strides, char* to) {
  const std::int64_t step = shape[0] == 1 ? 0 : strides[0] * std::int64_t{element_bytes};
  if (shape.size() == 1 && step == element_bytes) return std::copy_n(from, shape[0] * step, to);
  for (std::int64_t i = 0; i < shape[0]; ++i) {
    to = shape.size() == 1 ? std::copy_n(from + i * step, element_bytes, to)
                           : gather<element_bytes>(from + i * step, shape.subspan(1), strides.subspan(1), to);
  }
  return to;
}

}  // namespace

struct Array::Header {
  /// Throws unless there can be such an array.
  Header(DType element, std::vector<std::int64_t> extents, std::vector<std::int64_t> steps, const void* first,
         std::shared_ptr<const void> keeper, bool can_write)
      : type(element),
        writable(can_write),
        size(checked_bytes(element, extents) / size_of(element)),
        data(first),
        shape(std::move(extents)),
        strides(std::move(steps)),
        owner(std::move(keeper)) {
    check_strides(type, shape, strides);
    check_address(type, shape, data, size);
    contiguous = size == 0 || same_strides(shape, strides, row_major_strides(type, shape));
  }

  DType type;
  bool writable;
  bool contiguous = false;
  std::int64_t size;
  const void* data;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;
  std::shared_ptr<const void> owner;
};

Array::Array(DType type, std::vector<std::int64_t> shape) : Array(uninitialized(type, std::move(shape))) {
  std::memset(mutable_data(), 0, bytes());
}

Array Array::uninitialized(DType type, std::vector<std::int64_t> shape) {
  const std::int64_t bytes = checked_bytes(type, shape);
  void* data = embedded::allocate_aligned(bytes);
  if (data == nullptr) throw Error(fmt::format("cannot allocate {} bytes for {}", bytes, describe(type, shape)));
  return view(type, std::move(shape), data, std::shared_ptr<void>(data, std::free));
}

Array Array::view(DType type, std::vector<std::int64_t> shape, void* data, std::shared_ptr<const void> owner) {
  std::vector<std::int64_t> strides = row_major_strides(type, shape);
  return strided_view(type, std::move(shape), std::move(strides), data, std::move(owner));
}

Array Array::view(DType type, std::vector<std::int64_t> shape, const void* data, std::shared_ptr<const void> owner) {
  std::vector<std::int64_t> strides = row_major_strides(type, shape);
  return strided_view(type, std::move(shape), std::move(strides), data, std::move(owner));
}

Array Array::strided_view(DType type, std::vector<std::int64_t> shape, std::vector<std::int64_t> strides, void* data,
                          std::shared_ptr<const void> owner) {
  return Array(std::make_shared<Header>(type, std::move(shape), std::move(strides), data, std::move(owner), true));
}

Array Array::strided_view(DType type, std::vector<std::int64_t> shape, std::vector<std::int64_t> strides,
                          const void* data, std::shared_ptr<const void> owner) {
  return Array(std::make_shared<Header>(type, std::move(shape), std::move(strides), data, std::move(owner), false));
}

DType Array::dtype() const { return header_->type; }
std::span<const std::int64_t> Array::shape() const { return header_->shape; }
std::span<const std::int64_t> Array::strides() const { return header_->strides; }
std::int64_t Array::size() const { return header_->size; }
bool Array::is_writable() const { return header_->writable; }
bool Array::is_contiguous() const { return header_->contiguous; }
const void* Array::data() const { return header_->data; }

void* Array::mutable_data() const {
  if (!is_writable()) {
    throw Error(fmt::format("cannot write to {}: it is a view of const memory", describe(dtype(), shape())),
                "clone() gives a copy that can be written");
  }
  return const_cast<void*>(data());
}

Array Array::crop(const std::vector<std::int64_t>& start, std::vector<std::int64_t> shape) const {
  const auto refuse = [&](const std::string& reason) {
    throw Error(fmt::format("cannot crop [{}] at [{}] from {}: {}", fmt::join(shape, ", "), fmt::join(start, ", "),
                            describe(dtype(), header_->shape), reason));
  };
  if (std::ssize(start) != rank() || std::ssize(shape) != rank()) {
    refuse("the start and the shape each take one number for every axis");
  }
  for (int axis = 0; axis < rank(); ++axis) {
    if (start[axis] < 0 || shape[axis] < 0 || shape[axis] > header_->shape[axis] - start[axis]) {
      refuse(fmt::format("it does not fit along axis {}", axis));
    }
  }
  // An empty crop may start past the last element.
  const bool is_empty = std::ranges::count(shape, 0) > 0;
  const std::int64_t offset =
      is_empty ? 0 : std::inner_product(start.begin(), start.end(), strides().begin(), std::int64_t{0});
  const char* first = static_cast<const char*>(data()) + offset * size_of(dtype());
  return Array(
      std::make_shared<Header>(dtype(), std::move(shape), header_->strides, first, header_->owner, is_writable()));
}

Array Array::clone() const {
  Array copy = uninitialized(dtype(), header_->shape);
  const auto* from = static_cast<const char*>(data());
  auto* to = static_cast<char*>(copy.mutable_data());
  if (is_contiguous()) {
    std::copy_n(from, bytes(), to);
  } else {
    visit_dtype(dtype(), [&](auto zero) { gather<sizeof zero>(from, shape(), strides(), to); });
  }
  return copy;
}

void Array::require_values(DType type) const {
  if (type != dtype()) {
    throw Error(fmt::format("cannot use the elements of {} as {}", describe(dtype(), shape()), name_of(type)));
  }
  if (!is_contiguous()) {
    throw Error(fmt::format("cannot use the elements of {} as one span: they are not contiguous",
                            describe(dtype(), shape(), strides())),
                "clone() gives a contiguous copy; data() and strides() reach the elements where they lie");
  }
}

void Array::require_size(DType type, std::span<const std::int64_t> shape, std::size_t count) {
  const auto size = static_cast<std::size_t>(checked_bytes(type, shape) / size_of(type));
  if (count != size) {
    throw Error(fmt::format("{} takes {}, but got {}", describe(type, shape), count_of(size, "value"), count));
  }
}

}  // namespace tenloom
