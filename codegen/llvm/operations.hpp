#pragma once

// How types, constants and operations are spelled in LLVM IR.

#include <llvm/IR/IRBuilder.h>

#include "codegen/loops.hpp"

namespace tenloom::loops {

/// A bool is `i1`.
llvm::Type* llvm_type(llvm::LLVMContext& context, Type type);

/// `value` in every lane of `type`.
llvm::Constant* llvm_constant(llvm::LLVMContext& context, const Scalar& value, Type type);

/// Emits `apply`, whose operands are `operands` and whose result has the type `result`.
llvm::Value* emit_operation(llvm::IRBuilder<>& builder, const Apply& apply, llvm::ArrayRef<llvm::Value*> operands,
                            Type result);

}  // namespace tenloom::loops
