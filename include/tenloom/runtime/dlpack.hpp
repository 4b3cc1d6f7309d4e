#pragma once

// Sharing arrays with other libraries through DLPack, with no copy.

#include <tenloom/runtime/array.hpp>

struct DLManagedTensor;

namespace tenloom {

/// A view of `tensor`, which must be in memory that the CPU can address and have one of Tenloom's element types.
///
/// This takes ownership, even if it throws: the tensor's deleter is called once, when the last array that shares the
/// memory is gone, on the thread that drops that array.
Array from_dlpack(DLManagedTensor* tensor);

/// A tensor that shares the memory of `array`, and keeps the array until the caller calls the tensor's deleter. Throws
/// for a view of const memory, since a DLManagedTensor cannot tell its receiver not to write.
[[nodiscard]] DLManagedTensor* to_dlpack(const Array& array);

}  // namespace tenloom
