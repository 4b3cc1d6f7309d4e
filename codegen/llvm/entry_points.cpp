#include "codegen/llvm/entry_points.hpp"

#include <string>
#include <vector>

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "codegen/cpp/interface.hpp"
#include "codegen/llvm/frame.hpp"
#include "runtime/linked.hpp"
#include "runtime/signature_text.hpp"

namespace tenloom::loops {
namespace {

/// No C symbol has a dot, so `name` should.
llvm::GlobalVariable* add_global(llvm::Module& module, llvm::Constant* value, const std::string& name) {
  // The module owns it.
  return new llvm::GlobalVariable(module, value->getType(), /*isConstant=*/true, llvm::GlobalValue::PrivateLinkage,
                                  value, name);
}

/// Equal bytes are one llvm::Constant, so functions that have the same constant find each other's copy.
llvm::Constant* add_constant(llvm::Module& module, const BufferInfo& buffer) {
  const llvm::StringRef bytes(static_cast<const char*>(buffer.data->data()), buffer.data->bytes());
  llvm::Constant* value = llvm::ConstantDataArray::getString(module.getContext(), bytes, /*AddNull=*/false);
  for (llvm::GlobalVariable& other : module.globals()) {
    if (other.getInitializer() == value && other.getAlignment() == cache_line_bytes) return &other;
  }
  llvm::GlobalVariable* global = add_global(module, value, "constant." + identifier(buffer.name));
  global->setAlignment(llvm::Align(cache_line_bytes));
  return global;
}

/// The program's LinkedFunction.
llvm::Constant* add_record(const Program& program, llvm::Function& entry, const std::string& symbol, int threads) {
  llvm::Module& module = *entry.getParent();
  llvm::IRBuilder<> builder(module.getContext());
  std::vector<llvm::Constant*> constants;
  for (const Buffer& buffer : program.procedures.back().buffers) {
    if (buffer->data) constants.push_back(add_constant(module, *buffer));
  }
  const auto text = [&](llvm::StringRef contents, const std::string& role) {
    return add_global(module, llvm::ConstantDataArray::getString(module.getContext(), contents), role + symbol);
  };
  llvm::Constant* list =
      llvm::ConstantArray::get(llvm::ArrayType::get(builder.getPtrTy(), constants.size()), constants);
  llvm::Constant* fields[] = {
      text(encode_signature(program.signature), "signature."),
      text(program.target->name, "target."),
      &entry,
      add_global(module, list, "constants." + symbol),
      builder.getInt64(constants.size()),
      builder.getInt64(threads),
      llvm::ConstantPointerNull::get(builder.getPtrTy()),
  };
  static_assert(sizeof(LinkedFunction) == 8 * std::size(fields));
  llvm::GlobalVariable* record = add_global(module, llvm::ConstantStruct::getAnon(fields), "function." + symbol);
  record->setConstant(false);
  return record;
}

void add_entry_point(llvm::Module& module, const cpp::Interface& interface, llvm::Constant* record, bool is_twin) {
  llvm::IRBuilder<> builder(module.getContext());
  llvm::PointerType* pointer = builder.getPtrTy();
  std::vector<std::string> names;
  if (is_twin) names.push_back(interface.context);
  for (const cpp::Interface::Argument& array : interface.arrays) names.push_back(array.name);
  std::vector<llvm::Type*> types(names.size(), pointer);
  names.insert(names.end(), interface.sizes.begin(), interface.sizes.end());
  types.resize(names.size(), builder.getInt64Ty());

  llvm::Function* function = llvm::Function::Create(
      llvm::FunctionType::get(builder.getInt32Ty(), types, /*isVarArg=*/false), llvm::Function::ExternalLinkage,
      is_twin ? cpp::twin_name(interface.symbol) : interface.symbol, module);
  std::vector<llvm::Value*> arguments = {record};
  if (!is_twin) arguments.push_back(llvm::ConstantPointerNull::get(pointer));
  for (llvm::Argument& argument : function->args()) {
    argument.setName(names[argument.getArgNo()]);
    arguments.push_back(&argument);
  }
  const llvm::FunctionCallee call = module.getOrInsertFunction(
      "tenloom_call", llvm::FunctionType::get(builder.getInt32Ty(), {pointer, pointer}, /*isVarArg=*/true));
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "start", function));
  builder.CreateRet(builder.CreateCall(call, arguments, "status"));
}

}  // namespace

void add_entry_points(const Program& program, llvm::Function& entry, int threads) {
  const cpp::Interface interface(program.signature);
  llvm::Constant* record = add_record(program, entry, interface.symbol, threads);
  for (const bool is_twin : {false, true}) add_entry_point(*entry.getParent(), interface, record, is_twin);
}

}  // namespace tenloom::loops
