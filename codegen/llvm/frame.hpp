#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <llvm/IR/IRBuilder.h>

#include "codegen/loops.hpp"

namespace tenloom::loops {

/// The user's text cut down to a bounded number of letters, digits and underscores.
std::string identifier(std::string_view name);

/// Where the variables and buffers of one function are, and the code that reaches them. The function's first argument
/// is the embedded::Call.
///
/// A later definition replaces an earlier one. That is all the scoping needed, as no name is used outside its body.
class Frame {
 public:
  using Locate = std::function<llvm::Value*()>;

  /// `builder` must be in the function's first block.
  explicit Frame(llvm::IRBuilder<>& builder);

  void bind(const Var& var, llvm::Value* value);
  /// Binds a parameter of the procedure. `locate` emits the code for its address, and may be called many times.
  void bind(const Buffer& buffer, Locate locate);
  void allocate(const Allocate& allocate);

  llvm::Value* call() const { return function_.getArg(0); }
  /// Reads the pointer that is `offset` bytes into the embedded::Call.
  llvm::Value* call_field(std::size_t offset, std::string_view name);
  /// Stores eight-byte `words` on the stack, where they last until the next use of this, and returns their address.
  llvm::Value* pass_in_memory(llvm::ArrayRef<llvm::Value*> words);

  llvm::Value* evaluate(const Index& index);
  /// The start of a buffer, worked out afresh. An entry may pass on thousands of buffers, and keeping all of their
  /// addresses alive makes register allocation quadratic.
  llvm::Value* locate(const Buffer& buffer) const;
  llvm::Value* address(const Access& access);

  /// `mask` is the value of the access's mask, or null.
  llvm::Value* load(const Access& access, Type type, llvm::Value* mask);
  /// As `load`, but a mask must be a vector.
  void store(const Access& access, llvm::Value* value, llvm::Value* mask);
  /// The address must be a multiple of `alignment`, which is at least 16.
  void store_streaming(const Access& access, llvm::Value* value, int alignment);

 private:
  struct Place {
    llvm::Value* pointer;
    llvm::MDNode* alias_class;
    Locate locate;  ///< Empty on the stack.
  };

  struct Variable {
    llvm::Value* value;
    int order;  ///< Of its binding, which is also that of the loops.
  };

  std::vector<llvm::Value*> terms_of(const Index& index);
  llvm::AllocaInst* reserve(llvm::Type* type, std::string_view name);
  llvm::MDNode* make_alias_class(std::string_view name);
  llvm::Instruction* classify(llvm::Instruction* instruction, const Access& access) const;
  llvm::Constant* zero_word() const;

  llvm::IRBuilder<>& builder_;
  llvm::Function& function_;
  std::unordered_map<Atom, Variable> variables_;
  int bound_ = 0;
  std::unordered_map<Buffer, Place> places_;
  llvm::MDNode* scratch_class_ = nullptr;
  llvm::MDNode* in_place_class_ = nullptr;  ///< Shared by the buffers that may alias.
  llvm::AllocaInst* words_ = nullptr;
  int alias_classes_ = 0;
};

}  // namespace tenloom::loops
