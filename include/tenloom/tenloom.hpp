#pragma once

// All of Tenloom's public interface.

#include <tenloom/codegen/check.hpp>
#include <tenloom/codegen/emit.hpp>
#include <tenloom/codegen/jit.hpp>
#include <tenloom/codegen/profile.hpp>
#include <tenloom/codegen/tune.hpp>
#include <tenloom/edsl/arithmetic.hpp>
#include <tenloom/edsl/control.hpp>
#include <tenloom/edsl/differentiate.hpp>
#include <tenloom/edsl/evaluate.hpp>
#include <tenloom/edsl/expr.hpp>
#include <tenloom/edsl/function.hpp>
#include <tenloom/edsl/inputs.hpp>
#include <tenloom/edsl/operators.hpp>
#include <tenloom/edsl/scatter.hpp>
#include <tenloom/edsl/shape.hpp>
#include <tenloom/edsl/tensor.hpp>
#include <tenloom/runtime/array.hpp>
#include <tenloom/runtime/dlpack.hpp>
#include <tenloom/runtime/dtype.hpp>
#include <tenloom/runtime/error.hpp>
#include <tenloom/runtime/kernel.hpp>
#include <tenloom/runtime/load_kernel.hpp>
#include <tenloom/runtime/npy.hpp>
#include <tenloom/runtime/safetensors.hpp>
#include <tenloom/runtime/tile_kernels.hpp>
#include <tenloom/schedules/module.hpp>
#include <tenloom/schedules/schedule.hpp>
