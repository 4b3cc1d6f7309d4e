#pragma once

// Arrays between Python and C++. All of this needs the GIL, as does dropping an Array that views a Python object.

#include <optional>

#include <nanobind/nanobind.h>

#include <tenloom/runtime/array.hpp>

#include "python/binding/dlpack.hpp"

namespace tenloom::python {

/// Must come before the rest.
void import_array_modules();

/// A view of the memory of `object`, which it keeps alive. A Python number becomes a scalar of type `wanted`. For
/// reading, a NumPy array that is misaligned or in the other byte order is copied.
Array to_array(nanobind::handle object, Access access, std::optional<DType> wanted = {});

/// A NumPy array that shares the memory of `array`, which must be contiguous and writable.
nanobind::object to_numpy(Array array);

}  // namespace tenloom::python
