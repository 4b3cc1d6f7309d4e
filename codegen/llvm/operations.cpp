#include "codegen/llvm/operations.hpp"

#include <fmt/core.h>
#include <llvm/IR/Module.h>

#include <tenloom/runtime/error.hpp>

#include "codegen/passes/math/expand.hpp"

namespace tenloom::loops {
namespace {

using Builder = llvm::IRBuilder<>;
using Operands = llvm::ArrayRef<llvm::Value*>;
namespace intrinsic = llvm::Intrinsic;

[[noreturn]] void refuse(Op op, DType type) {
  throw Error(fmt::format("internal error: {} of {} was not lowered", info(op).name, name_of(type)));
}

llvm::Value* call_intrinsic(Builder& builder, intrinsic::ID id, Operands operands) {
  return builder.CreateIntrinsic(id, {operands[0]->getType()}, operands);
}

llvm::Value* call_library(Builder& builder, Op op, DType type, Operands operands) {
  llvm::Type* real = operands[0]->getType();
  const llvm::SmallVector<llvm::Type*, 2> parameters(operands.size(), real);
  const llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      fmt::format("{}{}", info(op).name, type == f32 ? "f" : ""), llvm::FunctionType::get(real, parameters, false));
  llvm::CallInst* call = builder.CreateCall(callee, operands);
  // LLVM would round some results differently if it knew the function. No one reads the errno that it may set.
  call->addFnAttr(llvm::Attribute::NoBuiltin);
  call->addFnAttr(llvm::Attribute::WillReturn);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  // Such a call is on a rare path, and the registers that it clobbers should be saved there and not in the loop.
  if (is_polynomial(op, type)) call->addFnAttr(llvm::Attribute::Cold);
  return call;
}

llvm::Value* on_floats(Builder& builder, Op op, DType type, Operands operands) {
  llvm::Value* first = operands.front();
  llvm::Value* last = operands.back();
  switch (op) {
    case Op::add: return builder.CreateFAdd(first, last);
    case Op::sub: return builder.CreateFSub(first, last);
    case Op::mul: return builder.CreateFMul(first, last);
    case Op::div: return builder.CreateFDiv(first, last);
    case Op::neg: return builder.CreateFNeg(first);
    case Op::abs: return call_intrinsic(builder, intrinsic::fabs, operands);
    case Op::fma: return call_intrinsic(builder, intrinsic::fma, operands);
    case Op::sqrt: return call_intrinsic(builder, intrinsic::sqrt, operands);
    case Op::floor: return call_intrinsic(builder, intrinsic::floor, operands);
    case Op::ceil: return call_intrinsic(builder, intrinsic::ceil, operands);
    case Op::trunc: return call_intrinsic(builder, intrinsic::trunc, operands);
    case Op::round: return call_intrinsic(builder, intrinsic::roundeven, operands);
    case Op::equal: return builder.CreateFCmpOEQ(first, last);
    case Op::not_equal: return builder.CreateFCmpUNE(first, last);
    case Op::less: return builder.CreateFCmpOLT(first, last);
    case Op::less_equal: return builder.CreateFCmpOLE(first, last);
    default: refuse(op, type);
  }
}

llvm::Value* on_integers(Builder& builder, Op op, DType type, Operands operands) {
  llvm::Value* first = operands.front();
  llvm::Value* last = operands.back();
  const bool sign = is_signed(type);
  switch (op) {
    case Op::add: return builder.CreateAdd(first, last);
    case Op::sub: return builder.CreateSub(first, last);
    case Op::mul: return builder.CreateMul(first, last);
    case Op::neg: return builder.CreateNeg(first);
    case Op::truncating_div: return sign ? builder.CreateSDiv(first, last) : builder.CreateUDiv(first, last);
    case Op::truncating_mod: return sign ? builder.CreateSRem(first, last) : builder.CreateURem(first, last);
    case Op::min: return call_intrinsic(builder, sign ? intrinsic::smin : intrinsic::umin, operands);
    case Op::max: return call_intrinsic(builder, sign ? intrinsic::smax : intrinsic::umax, operands);
    case Op::bit_and:
    case Op::logical_and: return builder.CreateAnd(first, last);
    case Op::bit_or:
    case Op::logical_or: return builder.CreateOr(first, last);
    case Op::bit_xor: return builder.CreateXor(first, last);
    case Op::bit_not:
    case Op::logical_not: return builder.CreateNot(first);
    case Op::shift_left: return builder.CreateShl(first, last);
    case Op::shift_right: return sign ? builder.CreateAShr(first, last) : builder.CreateLShr(first, last);
    case Op::equal: return builder.CreateICmpEQ(first, last);
    case Op::not_equal: return builder.CreateICmpNE(first, last);
    case Op::less: return sign ? builder.CreateICmpSLT(first, last) : builder.CreateICmpULT(first, last);
    case Op::less_equal: return sign ? builder.CreateICmpSLE(first, last) : builder.CreateICmpULE(first, last);
    default: refuse(op, type);
  }
}

llvm::Value* convert(Builder& builder, llvm::Value* value, DType from, Type to) {
  llvm::Type* type = llvm_type(builder.getContext(), to);
  const auto opcode = llvm::CastInst::getCastOpcode(value, is_signed(from), type, is_signed(to.element));
  return builder.CreateCast(opcode, value, type);
}

llvm::Type* element_type(llvm::LLVMContext& context, DType element) {
  if (element == f32) return llvm::Type::getFloatTy(context);
  if (element == f64) return llvm::Type::getDoubleTy(context);
  return llvm::Type::getIntNTy(context, element == boolean ? 1 : 8 * size_of(element));
}

}  // namespace

llvm::Type* llvm_type(llvm::LLVMContext& context, Type type) {
  llvm::Type* element = element_type(context, type.element);
  return type.lanes == 1 ? element : llvm::FixedVectorType::get(element, type.lanes);
}

llvm::Constant* llvm_constant(llvm::LLVMContext& context, const Scalar& value, Type type) {
  if (is_float(type.element)) return llvm::ConstantFP::get(llvm_type(context, type), value.as<double>());
  return llvm::ConstantInt::get(llvm_type(context, type), value.bits, is_signed(type.element));
}

llvm::Value* emit_operation(Builder& builder, const Apply& apply, Operands operands, Type result) {
  const Op op = apply.op;
  const DType type = apply.operands.front().type.element;
  if (op == Op::select) return builder.CreateSelect(operands[0], operands[1], operands[2]);
  if (op == Op::cast) return convert(builder, operands[0], type, result);
  if (op == Op::bitcast) return builder.CreateBitCast(operands[0], llvm_type(builder.getContext(), result));
  if (info(op).op_class == OpClass::library) {
    if (result.lanes != 1) refuse(op, type);
    return call_library(builder, op, type, operands);
  }
  return is_float(type) ? on_floats(builder, op, type, operands) : on_integers(builder, op, type, operands);
}

}  // namespace tenloom::loops
