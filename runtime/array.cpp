#include <tenloom/runtime/array.hpp>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

#include "runtime/embedded/memory.hpp"
#include "runtime/format.hpp"
#include "runtime/shape.hpp"

namespace tenloom {
namespace {

/// The number of elements in a view of `data`, after checking that it can be one.
std::int64_t checked_view_size(DType type, std::span<const std::int64_t> shape, const void* data) {
  const std::int64_t size = checked_bytes(type, shape) / size_of(type);
  if (data == nullptr && size > 0) {
    throw Error(fmt::format("cannot view a null pointer as {}", describe(type, shape)));
  }
  if (reinterpret_cast<std::uintptr_t>(data) % size_of(type) != 0) {
    throw Error(fmt::format("cannot view address {} as {}: it is not a multiple of {}", data, describe(type, shape),
                            size_of(type)));
  }
  return size;
}

}  // namespace

struct Array::Header {
  DType type;
  bool writable;
  std::int64_t size;
  const void* data;
  std::vector<std::int64_t> shape;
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
  const std::int64_t size = checked_view_size(type, shape, data);
  return Array(std::make_shared<Header>(Header{type, true, size, data, std::move(shape), std::move(owner)}));
}

Array Array::view(DType type, std::vector<std::int64_t> shape, const void* data, std::shared_ptr<const void> owner) {
  const std::int64_t size = checked_view_size(type, shape, data);
  return Array(std::make_shared<Header>(Header{type, false, size, data, std::move(shape), std::move(owner)}));
}

DType Array::dtype() const { return header_->type; }
std::span<const std::int64_t> Array::shape() const { return header_->shape; }
std::int64_t Array::size() const { return header_->size; }
bool Array::is_writable() const { return header_->writable; }
const void* Array::data() const { return header_->data; }

void* Array::mutable_data() const {
  if (!is_writable()) {
    throw Error(fmt::format("cannot write to {}: it is a view of const memory", describe(dtype(), shape())),
                "clone() gives a copy that can be written");
  }
  return const_cast<void*>(data());
}

Array Array::clone() const {
  Array copy = uninitialized(dtype(), header_->shape);
  std::copy_n(static_cast<const char*>(data()), bytes(), static_cast<char*>(copy.mutable_data()));
  return copy;
}

void Array::require_dtype(DType type) const {
  if (type != dtype()) {
    throw Error(fmt::format("cannot use the elements of {} as {}", describe(dtype(), shape()), name_of(type)));
  }
}

void Array::require_size(std::size_t count) const {
  if (count != static_cast<std::size_t>(size())) {
    throw Error(fmt::format("{} takes {}, but got {}", describe(dtype(), shape()), count_of(size(), "value"), count));
  }
}

}  // namespace tenloom
