#pragma once

#include <nanobind/nanobind.h>

#include <tenloom/runtime/array.hpp>

namespace tenloom::python {

enum class Access : bool { read, write };

/// A view of an object that has `__dlpack__`. Writing needs DLPack 1.0, since an older tensor cannot say whether it may
/// be written: JAX's, for one, may not.
Array view_dlpack(nanobind::handle object, Access access);

}  // namespace tenloom::python
