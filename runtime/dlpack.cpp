#include <tenloom/runtime/dlpack.hpp>

#include <dlpack/dlpack.h>
#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

#include "runtime/format.hpp"
#include "runtime/shape.hpp"

namespace tenloom {
namespace {

/// `kDLBool`, which older versions of dlpack.h lack.
constexpr std::uint8_t bool_code = 6;

DLDataType to_dlpack_type(DType type) {
  std::uint8_t code = bool_code;
  if (is_signed(type)) code = kDLInt;
  if (is_unsigned(type)) code = kDLUInt;
  if (is_float(type)) code = type == bf16 ? kDLBfloat : kDLFloat;
  return {.code = code, .bits = static_cast<std::uint8_t>(8 * size_of(type)), .lanes = 1};
}

DType from_dlpack_type(const DLDataType& given) {
  for (const DType type : {boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64}) {
    const DLDataType known = to_dlpack_type(type);
    if (given.code == known.code && given.bits == known.bits && given.lanes == known.lanes) return type;
  }
  throw Error(fmt::format("no element type has the type code {}, {} and {}", given.code, count_of(given.bits, "bit"),
                          count_of(given.lanes, "lane")));
}

/// Pinned and managed memory belong to a GPU's driver, but are mapped for the CPU too.
bool is_addressable(DLDeviceType device) {
  return device == kDLCPU || device == kDLCUDAHost || device == kDLROCMHost || device == kDLCUDAManaged;
}

Array view_of(const DLTensor& tensor, std::shared_ptr<const void> owner) {
  if (!is_addressable(tensor.device.device_type)) {
    throw Error(fmt::format("it is on a device of type {}", static_cast<int>(tensor.device.device_type)),
                "copy it to the CPU first");
  }
  if (tensor.ndim < 0 || tensor.ndim > max_rank) {
    throw Error(fmt::format("its rank is {}, not from 0 to {}", tensor.ndim, max_rank));
  }
  if (tensor.ndim > 0 && tensor.shape == nullptr) throw Error("its shape is a null pointer");
  const DType type = from_dlpack_type(tensor.dtype);
  std::vector<std::int64_t> shape(tensor.shape, tensor.shape + tensor.ndim);
  std::vector<std::int64_t> strides = tensor.strides == nullptr
                                          ? row_major_strides(type, shape)
                                          : std::vector(tensor.strides, tensor.strides + tensor.ndim);
  void* first = tensor.data == nullptr ? nullptr : static_cast<char*>(tensor.data) + tensor.byte_offset;
  return Array::strided_view(type, std::move(shape), std::move(strides), first, std::move(owner));
}

/// What an exported tensor's deleter frees. The tensor's shape and strides are the array's own.
struct Export {
  Array array;
  DLManagedTensor tensor;
};

}  // namespace

Array from_dlpack(DLManagedTensor* tensor) {
  if (tensor == nullptr) throw Error("cannot view a DLPack tensor: it is a null pointer");
  const std::shared_ptr<DLManagedTensor> owner(tensor, [](DLManagedTensor* self) {
    if (self->deleter != nullptr) self->deleter(self);
  });
  try {
    return view_of(tensor->dl_tensor, owner);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot view a DLPack tensor: {}", error.message()), error.help());
  }
}

DLManagedTensor* to_dlpack(const Array& array) {
  if (!array.is_writable()) {
    throw Error(fmt::format("cannot share {} through DLPack: it is a view of const memory",
                            describe(array.dtype(), array.shape())),
                "clone() gives a copy that can be shared");
  }
  auto* exported = new Export{array};
  // On paper `data` is aligned to 256 bytes and `byte_offset` gives the rest, but some receivers ignore the offset.
  exported->tensor = {.dl_tensor = {.data = array.mutable_data(),
                                    .device = {kDLCPU, 0},
                                    .ndim = array.rank(),
                                    .dtype = to_dlpack_type(array.dtype()),
                                    .shape = const_cast<std::int64_t*>(array.shape().data()),
                                    .strides = const_cast<std::int64_t*>(array.strides().data()),
                                    .byte_offset = 0},
                      .manager_ctx = exported,
                      .deleter = [](DLManagedTensor* self) { delete static_cast<Export*>(self->manager_ctx); }};
  return &exported->tensor;
}

}  // namespace tenloom
