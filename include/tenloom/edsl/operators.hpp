#pragma once

// The operator library. Each operator is an ordinary function that builds `compute` stages, with NumPy's meaning or
// else PyTorch's. A negative axis counts from the end. docs/operators.md lists the names by which a schedule finds the
// stages and their axes.
//
// Unless an operator says otherwise it makes one stage of its own name, with the default axes: `i` and `j` up to rank
// 2, and else `i0`, `i1` and so on. Arithmetic on tensors makes one such stage, named as NumPy names the operation
// (`add`, `multiply`, `exp`), or else as arithmetic.hpp does (`min`, `max`, `select`, `cast`).

#include <tenloom/edsl/operators/creation.hpp>
#include <tenloom/edsl/operators/linear.hpp>
#include <tenloom/edsl/operators/movement.hpp>
#include <tenloom/edsl/operators/networks.hpp>
#include <tenloom/edsl/operators/reductions.hpp>
#include <tenloom/edsl/operators/windows.hpp>
