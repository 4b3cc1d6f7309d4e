// tenloom._core. Its types are in ../tenloom/_core.pyi.

#include <fmt/format.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <tenloom/codegen/jit.hpp>
#include <tenloom/runtime/error.hpp>

#include "python/binding/arrays.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace tenloom::python {
namespace {

using Path = std::filesystem::path;
using Name = std::optional<std::string>;

/// Gives up the GIL for its lifetime.
class Unlocked {
 public:
  Unlocked() = default;
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      // An exiting Python ends a daemon thread by unwinding it, which the frames above would turn into an abort.
      for (;;) pause();
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};
using WithoutGil = nb::call_guard<Unlocked>;

Program pick(const Module& module, const Name& name) { return name ? module[*name] : module.back(); }

Program read_jaxpr(std::string_view json, const Path& path, const nb::dict& constants, const Name& name) {
  std::map<std::string, Array> arrays;
  // The program may keep these, and be dropped without the GIL.
  for (const auto [key, value] : constants) {
    arrays.emplace(nb::cast<std::string>(key), to_array(value, Access::read).clone());
  }
  const Unlocked released;
  return pick(parse_jaxpr(json, path, arrays), name);
}

Backend backend_named(std::string_view name) {
  if (name == "llvm") return Backend::llvm;
  if (name == "cpp") return Backend::cpp;
  throw Error(fmt::format("there is no back end named {}", name), "there are: llvm, cpp");
}

std::vector<std::string> names_of(const std::vector<TenExpr>& tensors) {
  std::vector<std::string> names;
  for (const TenExpr& tensor : tensors) names.push_back(tensor.name());
  return names;
}

CallOptions call_options(const nb::kwargs& dimensions) {
  CallOptions options;
  for (const auto [key, value] : dimensions) {
    DimensionValue& given = options.dimensions.emplace_back(nb::cast<std::string>(key));
    if (!nb::try_cast(value, given.value)) {
      nb::raise_type_error("dimension %s must be an integer of 64 bits, but is %s", given.name.c_str(),
                           nb::repr(value).c_str());
    }
  }
  return options;
}

/// Whether a kernel takes `array` for `input` as it lies in memory.
bool fits_layout(const TenExpr& input, const Array& array) {
  if (array.is_contiguous()) return true;
  if (!input.is_strided()) return false;
  for (int axis = 0; axis < array.rank(); ++axis) {
    const std::int64_t stride = array.strides()[axis];
    if (array.shape()[axis] > 1 && (axis + 1 == array.rank() ? stride != 1 : stride < 0)) return false;
  }
  return true;
}

/// A Kernel that takes and gives Python objects.
class Callable {
 public:
  Callable(const Program& program, const Options& options)
      : function_(program.function()), kernel_(jit(program, options)) {}

  nb::object call(const nb::args& inputs, const nb::kwargs& dimensions) const {
    std::vector<Array> outputs = execute(inputs, call_options(dimensions));
    return outputs.size() == 1 ? to_numpy(std::move(outputs[0])) : to_tuple(std::move(outputs));
  }

  nb::object run(const nb::sequence& inputs, const nb::kwargs& dimensions) const {
    return to_tuple(execute(inputs, call_options(dimensions)));
  }

  void into(const nb::sequence& inputs, const nb::sequence& outputs, const nb::kwargs& dimensions) const {
    const CallOptions options = call_options(dimensions);
    const std::vector<Array> given = view_inputs(inputs);
    std::vector<Array> results;
    for (const nb::handle output : checked(outputs)) results.push_back(to_array(output, Access::write));
    const Unlocked released;
    std::vector<Array> copies;
    kernel_.into(laid_out(given, copies), results, options);
  }

 private:
  /// An array is a sequence too, of its rows, and forgetting the brackets is an easy mistake.
  static nb::handle checked(nb::handle arrays) {
    if (!PyTuple_Check(arrays.ptr()) && !PyList_Check(arrays.ptr())) {
      nb::raise_type_error("expected a list or a tuple of arrays, but got %s", nb::inst_name(arrays).c_str());
    }
    return arrays;
  }

  static nb::object to_tuple(std::vector<Array> arrays) {
    nb::object tuple = nb::steal(PyTuple_New(std::ssize(arrays)));
    if (!tuple.is_valid()) nb::raise_python_error();
    for (Py_ssize_t i = 0; i < std::ssize(arrays); ++i) {
      PyTuple_SET_ITEM(tuple.ptr(), i, to_numpy(std::move(arrays[i])).release().ptr());
    }
    return tuple;
  }

  std::vector<Array> view_inputs(nb::handle objects) const {
    const std::vector<TenExpr>& inputs = function_.inputs();
    std::vector<Array> arrays;
    arrays.reserve(inputs.size());
    for (const nb::handle object : checked(objects)) {
      // The kernel refuses a surplus input, whatever its type.
      const DType wanted = arrays.size() < inputs.size() ? inputs[arrays.size()].dtype() : f64;
      arrays.push_back(to_array(object, Access::read, wanted));
    }
    return arrays;
  }

  /// `given`, or else `copies`, in which those that the kernel would refuse for their strides are contiguous. This runs
  /// without the GIL, so `given` must keep every view of a Python object.
  ArraySpan laid_out(const std::vector<Array>& given, std::vector<Array>& copies) const {
    const std::vector<TenExpr>& inputs = function_.inputs();
    for (std::size_t i = 0; i < std::min(given.size(), inputs.size()); ++i) {
      if (fits_layout(inputs[i], given[i])) continue;
      if (copies.empty()) copies = given;
      copies[i] = given[i].clone();
    }
    return copies.empty() ? given : copies;
  }

  std::vector<Array> execute(nb::handle inputs, const CallOptions& options) const {
    const std::vector<Array> given = view_inputs(inputs);
    const Unlocked released;
    std::vector<Array> copies;
    return kernel_.run(laid_out(given, copies), options);
  }

  Function function_;
  Kernel kernel_;
};

void bind_programs(nb::module_& module) {
  nb::class_<Program>(module, "Program")
      .def_prop_ro("name", [](const Program& self) { return self.function().name(); })
      .def_prop_ro("inputs", [](const Program& self) { return names_of(self.function().inputs()); })
      .def_prop_ro("outputs", [](const Program& self) { return names_of(self.function().outputs()); })
      .def_prop_ro("dimensions", [](const Program& self) { return self.function().dimensions(); })
      .def("save_text", [](const Program& self, const Path& path) { save_text(path, self); }, WithoutGil());
  module.def(
      "parse", [](std::string_view text, const Name& name) { return pick(parse(text), name); }, "text"_a, "fn"_a.none(),
      WithoutGil());
  module.def(
      "load", [](const Path& path, const Name& name) { return pick(load_module(path), name); }, "path"_a, "fn"_a.none(),
      WithoutGil());
  module.def("parse_jaxpr", read_jaxpr, "json"_a, "path"_a, "constants"_a, "fn"_a.none());
}

void bind_kernels(nb::module_& module) {
  nb::class_<Callable>(module, "Kernel")
      .def("__init__",
           [](Callable* self, const Program& program, std::string_view backend, const std::string& target, int threads,
              bool strict, bool cache) {
             const Unlocked released;
             new (self) Callable(program, {.backend = backend_named(backend),
                                           .target = target,
                                           .threads = threads,
                                           .strict = strict,
                                           .cache = cache});
           })
      .def("__call__", &Callable::call)
      .def("run", &Callable::run, "Like a call, but takes the inputs in a list, and always returns a tuple.")
      .def("into", &Callable::into, "Takes a list of inputs, and writes to a list of outputs.");
}

}  // namespace
}  // namespace tenloom::python

NB_MODULE(_core, module) {
  // Kernels in caches and in cycles outlive this module at exit, which is no leak.
  nb::set_leak_warnings(false);
  tenloom::python::import_array_modules();
  module.attr("__version__") = TENLOOM_VERSION;
  const nb::exception<tenloom::Error> error(module, "Error");
  error.attr("__module__") = "tenloom";
  error.attr("__doc__") = "A mistake in a program, a schedule, a file or a call.";
  tenloom::python::bind_programs(module);
  tenloom::python::bind_kernels(module);
}
