#include "edsl/jaxpr/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tenloom/runtime/npy.hpp>

#include "edsl/literal.hpp"
#include "runtime/format.hpp"

namespace tenloom::jaxpr {
namespace {

Array from_file(const std::string& name, const std::filesystem::path& folder, Document& document) {
  if (const auto found = document.arrays.find(name); found != document.arrays.end()) return found->second;
  return document.arrays.emplace(name, load_npy(document.files.emplace_back(path_inside(folder, name)))).first->second;
}

void flatten(const Json& value, std::span<const std::int64_t> shape, std::vector<const Json*>& elements) {
  if (shape.empty()) return elements.push_back(&value);
  if (!value.is_array() || std::cmp_not_equal(value.size(), shape[0]))
    throw Error(fmt::format("expected a list of {} items, but found {:.40}", shape[0], value.dump()));
  for (const Json& item : value) flatten(item, shape.subspan(1), elements);
}

}  // namespace

Scalar read_scalar(const Json& value, DType type) {
  if (value.is_boolean()) return Scalar::of(type, value.get<bool>());
  if (is_float(type) && value.is_number()) return Scalar::of(type, value.get<double>());
  if (is_float(type) && (value == "inf" || value == "-inf" || value == "nan"))
    return Scalar::of(type, value == "nan" ? NAN : value == "inf" ? HUGE_VAL : -HUGE_VAL);
  if (!value.is_number())
    throw Error(fmt::format("expected a number of type {}, but found {:.40}", name_of(type), value.dump()));
  const Expr literal = value.is_number_float()      ? Expr(value.get<double>())
                       : value.is_number_unsigned() ? Expr(value.get<std::uint64_t>())
                                                    : Expr(value.get<std::int64_t>());
  try {
    return settle(literal, type)->as<node::Constant>()->value;
  } catch (const Error&) {
    throw Error(fmt::format("{} does not fit {}", value.dump(), name_of(type)));
  }
}

Array read_array(const Json& value, const Type& type, const std::filesystem::path& folder, Document& document) {
  std::vector<std::int64_t> shape;
  for (const DimExpr& extent : shape_of(type)) {
    if (!extent.as_constant()) throw Error(fmt::format("a constant cannot have the extent {}", to_string(extent)));
    shape.push_back(*extent.as_constant());
  }
  if (value.is_object()) {
    if (!value.contains("npy") || !value["npy"].is_string()) throw Error(R"(expected numbers, or {"npy": "path"})");
    Array array = from_file(value["npy"], folder, document);
    if (array.dtype() == type.dtype && std::ranges::equal(array.shape(), shape)) return array;
    throw Error(fmt::format("{} holds {}, but is declared as {}", value["npy"].dump(),
                            describe(array.dtype(), array.shape()), describe(type.dtype, shape)));
  }
  std::vector<const Json*> elements;
  flatten(value, shape, elements);
  Array array = Array::uninitialized(type.dtype, shape);
  visit_dtype(type.dtype, [&]<class T>(T) {
    std::ranges::transform(elements, array.mutable_values<T>().begin(),
                           [&](const Json* element) { return read_scalar(*element, type.dtype).as<T>(); });
  });
  return array;
}

std::filesystem::path path_inside(const std::filesystem::path& folder, const std::string& name) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path root = fs::weakly_canonical(fs::absolute(folder / "."), error);
  const fs::path way = fs::weakly_canonical(root / name, error).lexically_relative(root);
  if (error || name.find('\0') != std::string::npos || fs::path(name).is_absolute() || way.empty() ||
      *way.begin() == "..") {
    throw Error(fmt::format("the constant {:?} is not inside the folder of the file", name),
                "keep it beside the JSON, or in a folder below");
  }
  return folder / name;
}

}  // namespace tenloom::jaxpr
