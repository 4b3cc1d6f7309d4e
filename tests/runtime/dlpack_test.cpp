#include <tenloom/runtime/dlpack.hpp>

#include <dlpack/dlpack.h>

#include <array>

#include "tests/runtime/helpers.hpp"

namespace tenloom::runtime_tests {
namespace {

/// Another library's tensor of 2 by 3 elements, which counts the calls of its deleter.
struct Foreign {
  std::array<int, 8> memory = {0, 1, 2, 3, 4, 5, 6, 7};
  std::array<std::int64_t, 2> shape = {2, 3};
  int deletions = 0;
  DLManagedTensor managed = {.dl_tensor = {.data = memory.data(),
                                           .device = {kDLCPU, 0},
                                           .ndim = 2,
                                           .dtype = {kDLInt, 32, 1},
                                           .shape = shape.data()},
                             .manager_ctx = &deletions,
                             .deleter = [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
};

TEST_CASE("a DLPack tensor is viewed until its last array is gone") {
  Foreign foreign;
  foreign.managed.dl_tensor.byte_offset = 8;
  {
    const Array row = from_dlpack(&foreign.managed).crop({1, 0}, {1, 3});
    CHECK(row.data() == &foreign.memory[5]);
    CHECK(foreign.deletions == 0);
  }
  CHECK(foreign.deletions == 1);
}

TEST_CASE("a DLPack tensor may have strides, no deleter, or no data if it is empty") {
  Foreign foreign;
  std::array<std::int64_t, 2> strides = {1, 2};
  foreign.managed.dl_tensor.strides = strides.data();
  foreign.managed.deleter = nullptr;
  CHECK(elements<int>(from_dlpack(&foreign.managed).clone()) == std::vector{0, 2, 4, 1, 3, 5});
  foreign.shape[0] = 0;
  foreign.managed.dl_tensor.data = nullptr;
  CHECK(from_dlpack(&foreign.managed).size() == 0);
}

TEST_CASE("an unfit DLPack tensor is refused, and deleted") {
  const auto refusal_after = [](void (*spoil)(DLTensor&)) {
    Foreign foreign;
    spoil(foreign.managed.dl_tensor);
    std::string message = refusal([&] { from_dlpack(&foreign.managed); });
    CHECK(foreign.deletions == 1);
    return message;
  };
  CHECK(refusal_after([](DLTensor& tensor) { tensor.device.device_type = kDLCUDA; }) ==
        "cannot view a DLPack tensor: it is on a device of type 2");
  CHECK(refusal_after([](DLTensor& tensor) { tensor.dtype.lanes = 4; }).ends_with("code 0, 32 bits and 4 lanes"));
  CHECK(refusal_after([](DLTensor& tensor) { tensor.dtype.code = kDLComplex; }).ends_with("5, 32 bits and 1 lane"));
  CHECK(refusal_after([](DLTensor& tensor) { tensor.ndim = -1; }).ends_with("its rank is -1, not from 0 to 32"));
  CHECK(refusal_after([](DLTensor& tensor) { tensor.shape = nullptr; }).ends_with("its shape is a null pointer"));
  CHECK(refusal_after([](DLTensor& tensor) { tensor.byte_offset = 1; }).ends_with("not a multiple of 4"));
  CHECK(refusal([] { from_dlpack(nullptr); }).ends_with("it is a null pointer"));
}

TEST_CASE("an exported array lives until the tensor's deleter is called") {
  auto memory = std::make_shared<std::array<bool, 6>>();
  DLManagedTensor* managed = to_dlpack(Array::view({2, 3}, memory->data(), memory).crop({0, 1}, {2, 2}));
  const DLTensor& tensor = managed->dl_tensor;
  CHECK(static_cast<bool*>(tensor.data) + tensor.byte_offset == memory->data() + 1);
  CHECK((tensor.dtype.code == 6 && tensor.dtype.bits == 8 && tensor.dtype.lanes == 1));
  CHECK((tensor.ndim == 2 && tensor.shape[1] == 2 && tensor.strides[0] == 3));
  CHECK(memory.use_count() == 2);
  managed->deleter(managed);
  CHECK(memory.use_count() == 1);
  CHECK(refusal([&] { return to_dlpack(Array::view({6}, std::as_const(*memory).data())); }).ends_with("const memory"));
}

TEST_CASE("every element type survives DLPack") {
  for (const DType type : {boolean, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64}) {
    CHECK(from_dlpack(to_dlpack(Array(type, {}))).dtype() == type);
  }
}

}  // namespace
}  // namespace tenloom::runtime_tests
