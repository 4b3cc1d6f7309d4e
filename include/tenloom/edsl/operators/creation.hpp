#pragma once

// Operators that make a tensor from sizes and numbers.

#include <cstdint>
#include <optional>

#include <tenloom/edsl/tensor.hpp>

namespace tenloom {

/// `value` everywhere. With no `dtype`, the type is the value's.
TenExpr full(const ShapeExpr& shape, const Expr& value, std::optional<DType> dtype = {});
TenExpr zeros(const ShapeExpr& shape, DType dtype = f32);
TenExpr ones(const ShapeExpr& shape, DType dtype = f32);

/// The same, with the shape and type of `x`.
TenExpr full_like(const TenExpr& x, const Expr& value);
TenExpr zeros_like(const TenExpr& x);
TenExpr ones_like(const TenExpr& x);

/// The whole numbers of Python's `range`, cast to `dtype`.
TenExpr arange(const DimExpr& stop, DType dtype = i64);
TenExpr arange(const DimExpr& start, const DimExpr& stop, std::int64_t step = 1, DType dtype = i64);

/// `labels` with a new last axis of extent `classes`, which holds 1 at the label and 0 elsewhere. A label that is out
/// of range fails the call.
TenExpr one_hot(const TenExpr& labels, const DimExpr& classes, DType dtype = i64);

}  // namespace tenloom
