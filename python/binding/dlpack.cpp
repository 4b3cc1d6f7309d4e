#include "python/binding/dlpack.hpp"

#include <dlpack/dlpack.h>

#include <tenloom/runtime/dlpack.hpp>
#include <tenloom/runtime/error.hpp>

namespace nb = nanobind;

namespace tenloom::python {
namespace {

// Debian's dlpack.h is older than these two structures of DLPack 1.

/// `DLManagedTensorVersioned`.
struct VersionedTensor {
  std::uint32_t major, minor;
  void* context;
  void (*deleter)(VersionedTensor*);
  std::uint64_t flags;
  DLTensor tensor;
};

/// The start of `DLPackExchangeAPI`, by which PyTorch shares a tensor without running any Python.
struct Exchange {
  std::uint32_t major, minor;
  const void* older;
  void (*allocate)();
  int (*share)(void* object, VersionedTensor** result);
};

constexpr std::uint64_t read_only_flag = 1;
constexpr std::uint64_t copied_flag = 2;

const Exchange* exchange_of(nb::handle object) {
  static const nb::handle name = PyUnicode_InternFromString("__dlpack_c_exchange_api__");
  const nb::object capsule = nb::getattr(object.type(), name, nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") == 0) return nullptr;
  const auto* exchange = static_cast<const Exchange*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  return exchange->major == 1 ? exchange : nullptr;
}

nb::object capsule_of(nb::handle object) {
  try {
    return object.attr("__dlpack__")(nb::arg("max_version") = nb::make_tuple(1, 0));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    return object.attr("__dlpack__")();
  }
}

/// Takes over the tensor of a capsule of that name, which is renamed to say so. Null for any other capsule.
void* take(nb::handle capsule, const char* name, const char* used_name) {
  if (PyCapsule_IsValid(capsule.ptr(), name) == 0) return nullptr;
  void* tensor = PyCapsule_GetPointer(capsule.ptr(), name);
  PyCapsule_SetName(capsule.ptr(), used_name);
  return tensor;
}

[[noreturn]] void refuse_writing() { throw Error("cannot write to an array that is read-only"); }

Array view_versioned(VersionedTensor* versioned, Access access) {
  const auto release = [](DLManagedTensor* self) {
    auto* inner = static_cast<VersionedTensor*>(self->manager_ctx);
    if (inner->deleter != nullptr) inner->deleter(inner);
    delete self;
  };
  Array array = from_dlpack(new DLManagedTensor{versioned->tensor, versioned, release});
  if (access == Access::write && (versioned->flags & (read_only_flag | copied_flag)) != 0) refuse_writing();
  return array;
}

}  // namespace

Array view_dlpack(nb::handle object, Access access) {
  if (const Exchange* exchange = exchange_of(object)) {
    VersionedTensor* tensor = nullptr;
    if (exchange->share(object.ptr(), &tensor) != 0) nb::raise_python_error();
    return view_versioned(tensor, access);
  }
  const nb::object capsule = capsule_of(object);
  if (void* tensor = take(capsule, "dltensor_versioned", "used_dltensor_versioned")) {
    return view_versioned(static_cast<VersionedTensor*>(tensor), access);
  }
  if (access == Access::write) refuse_writing();
  return from_dlpack(static_cast<DLManagedTensor*>(take(capsule, "dltensor", "used_dltensor")));
}

}  // namespace tenloom::python
