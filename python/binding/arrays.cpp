#include "python/binding/arrays.hpp"

#include <array>
#include <string_view>

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

namespace nb = nanobind;

namespace tenloom::python {
namespace {

/// Set as the module loads: an import under the guard of a local `static` could deadlock with the GIL. They are never
/// released, since that would come after Python's exit.
nb::handle ndarray, bfloat16, adapt;

/// What an object shares through the buffer protocol.
class Buffer {
 public:
  explicit Buffer(nb::handle object) : is_held_(PyObject_GetBuffer(object.ptr(), &view_, PyBUF_RECORDS_RO) == 0) {
    if (!is_held_) PyErr_Clear();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    if (is_held_) PyBuffer_Release(&view_);
  }

  /// Null if the object refused.
  const Py_buffer* get() const { return is_held_ ? &view_ : nullptr; }

 private:
  Py_buffer view_;
  bool is_held_;
};

std::optional<DType> dtype_in(const Py_buffer& buffer) {
  std::string_view format = buffer.format == nullptr ? "B" : buffer.format;
  // Every supported CPU is little-endian.
  if (format.find_first_of("@=<") == 0) format.remove_prefix(1);
  if (format.size() != 1) return std::nullopt;
  switch (format[0]) {
    case '?': return boolean;
    case 'e': return f16;
    case 'f': return f32;
    case 'd': return f64;
    default: break;
  }
  const bool with_sign = format.find_first_of("bhilq") == 0;
  if (!with_sign && format.find_first_of("BHILQ") != 0) return std::nullopt;
  return integer_type(static_cast<int>(buffer.itemsize), with_sign);
}

/// Nothing, if `object` has no buffer that an Array can describe. `type` overrides the buffer's own.
std::optional<Array> view_buffer(nb::handle object, std::optional<DType> type = {}) {
  if (PyObject_CheckBuffer(object.ptr()) == 0) return std::nullopt;
  auto owner = std::make_shared<const Buffer>(object);
  const Py_buffer* buffer = owner->get();
  if (buffer == nullptr) return std::nullopt;
  if (!type) type = dtype_in(*buffer);
  if (!type || reinterpret_cast<std::uintptr_t>(buffer->buf) % buffer->itemsize != 0) return std::nullopt;

  std::vector<std::int64_t> shape(buffer->shape, buffer->shape + buffer->ndim);
  std::vector<std::int64_t> strides(shape.size());
  std::int64_t row_major = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; row_major *= shape[axis]) {
    if (buffer->strides != nullptr && buffer->strides[axis] % buffer->itemsize != 0) return std::nullopt;
    strides[axis] = buffer->strides == nullptr ? row_major : buffer->strides[axis] / buffer->itemsize;
  }
  const auto view = [&](auto* data) {
    return Array::strided_view(*type, std::move(shape), std::move(strides), data, std::move(owner));
  };
  return buffer->readonly != 0 ? view(static_cast<const void*>(buffer->buf)) : view(buffer->buf);
}

/// NumPy's DLPack takes nothing that its buffers do not.
bool needs_adapting(nb::handle object) {
  static const nb::handle method = PyUnicode_InternFromString("__dlpack__");
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(ndarray.ptr())) != 0 ||
         !nb::hasattr(object, method);
}

/// NumPy has no `bf16` of its own, so that goes as its bits.
nb::dlpack::dtype numpy_type(DType type) {
  using enum nb::dlpack::dtype_code;
  const auto code = type == boolean ? Bool : is_signed(type) ? Int : is_unsigned(type) || type == bf16 ? UInt : Float;
  return {.code = static_cast<std::uint8_t>(code), .bits = static_cast<std::uint8_t>(8 * size_of(type)), .lanes = 1};
}

}  // namespace

void import_array_modules() {
  const auto load = [](const char* module, const char* name) {
    return nb::object(nb::module_::import_(module).attr(name)).release();
  };
  ndarray = load("numpy", "ndarray");
  bfloat16 = load("ml_dtypes", "bfloat16");
  adapt = load("tenloom._arrays", "adapt");
}

Array to_array(nb::handle object, Access access, std::optional<DType> wanted) {
  // NumPy and JAX give a buffer several times faster than a DLPack capsule.
  if (std::optional<Array> array = view_buffer(object)) return *std::move(array);
  if (!needs_adapting(object)) return view_dlpack(object, access);
  const nb::object adapted =
      adapt(object, access == Access::write, wanted ? std::optional(name_of(*wanted)) : std::nullopt);
  return view_buffer(nb::object(adapted[0]), dtype_named(nb::cast<std::string_view>(adapted[1]))).value();
}

nb::object to_numpy(Array array) {
  auto* kept = new Array(std::move(array));
  const nb::capsule owner(kept, [](void* self) noexcept { delete static_cast<Array*>(self); });
  std::array<std::size_t, max_rank> shape;
  std::ranges::copy(kept->shape(), shape.begin());
  nb::object result = nb::ndarray<nb::numpy>(kept->mutable_data(), kept->rank(), shape.data(), owner, nullptr,
                                             numpy_type(kept->dtype()))
                          .cast();
  if (!result.is_valid()) nb::raise_python_error();
  if (kept->dtype() != bf16) return result;
  return result.attr("view")(bfloat16);
}

}  // namespace tenloom::python
