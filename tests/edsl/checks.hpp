#pragma once

#include <doctest/doctest.h>

#include <cstdint>
#include <string>
#include <vector>

#include <tenloom/edsl/arithmetic.hpp>
#include <tenloom/edsl/evaluate.hpp>
#include <tenloom/edsl/operators.hpp>

#include "tests/support/arrays.hpp"
#include "tests/support/refusals.hpp"

namespace tenloom::testing {

/// A constant of rank 1.
template <class T>
TenExpr vector_of(const std::vector<T>& values) {
  return constant("values", Array::of<T>({std::ssize(values)}, values));
}

/// The elements of a tensor that depends on no input.
inline Array value_of(const TenExpr& tensor) { return evaluate(Function("f", {}, {tensor}), {})[0]; }

/// Checks the type of a tensor that depends on no input, and the bits of its elements in row-major order.
template <class T>
void check_values(const TenExpr& tensor, const std::vector<T>& expected) {
  const Array got = value_of(tensor);
  INFO(tensor.name());
  CHECK(first_difference(got, Array::of<T>({got.shape().begin(), got.shape().end()}, expected)) == "");
}

/// The same for one element.
template <class T>
void check_value(const Expr& element, T expected) {
  check_values<T>(compute("element", {}, [&] { return element; }), {expected});
}

}  // namespace tenloom::testing
