#pragma once

// The sizes, numbers and arrays of a jaxpr.

#include "edsl/jaxpr/document.hpp"
#include "edsl/nodes.hpp"

namespace tenloom::jaxpr {

/// A size as JAX prints it: "b", "2*b^2 + floordiv(b - 1, 2)".
DimExpr parse_size(std::string_view text);

ShapeExpr shape_of(const Type& type);

/// A number, a bool, "inf", "-inf" or "nan". An integer must fit.
Scalar read_scalar(const Json& value, DType type);

/// Nested lists of such, or `{"npy": path}`. The path must stay inside `folder`, and the array joins the document's.
Array read_array(const Json& value, const Type& type, const std::filesystem::path& folder, Document& document);

/// `folder / name`; throws if that, or a link on the way, leads out of the folder.
std::filesystem::path path_inside(const std::filesystem::path& folder, const std::string& name);

}  // namespace tenloom::jaxpr
