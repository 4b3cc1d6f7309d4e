#include "codegen/llvm/frame.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include "codegen/llvm/operations.hpp"
#include "runtime/embedded/abi.hpp"

namespace tenloom::loops {
namespace {

constexpr std::size_t longest_identifier = 64;

llvm::Align alignment_of(const Access& access) { return llvm::Align(size_of(access.buffer->element)); }

}  // namespace

std::string identifier(std::string_view name) {
  std::string text(name.substr(0, longest_identifier));
  std::ranges::replace_if(text, [](char letter) { return !llvm::isAlnum(letter); }, '_');
  return text;
}

Frame::Frame(llvm::IRBuilder<>& builder) : builder_(builder), function_(*builder.GetInsertBlock()->getParent()) {}

void Frame::bind(const Var& var, llvm::Value* value) {
  if (!value->hasName()) value->setName(identifier(var.name()));
  variables_[var] = {value, bound_++};
}

void Frame::bind(const Buffer& buffer, Locate locate) {
  llvm::Value* pointer = locate();
  pointer->setName(identifier(buffer->name));
  if (buffer->may_alias && in_place_class_ == nullptr) in_place_class_ = make_alias_class("in_place");
  places_[buffer] = {pointer, buffer->may_alias ? in_place_class_ : make_alias_class(buffer->name), std::move(locate)};
}

void Frame::allocate(const Allocate& allocate) {
  const Buffer& buffer = allocate.buffer;
  llvm::Type* type = llvm_type(builder_.getContext(), {buffer->element, buffer->lanes});
  if (buffer->storage == Storage::variable) {
    llvm::Value* slot = reserve(type, buffer->name);
    // Without a first value, a variable that is set under a condition would be carried around every enclosing loop.
    builder_.CreateStore(llvm::Constant::getNullValue(type), slot);
    places_[buffer] = {slot, nullptr, {}};
  } else if (buffer->storage == Storage::scratch) {
    // Scratch buffers take turns at the same bytes, so accesses to two of them must keep their order.
    if (scratch_class_ == nullptr) scratch_class_ = make_alias_class("scratch");
    const auto locate = [this, &allocate] {
      llvm::Value* arena = call_field(offsetof(embedded::Call, scratch), "scratch");
      return builder_.CreatePtrAdd(arena, evaluate(allocate.offset), identifier(allocate.buffer->name));
    };
    places_[buffer] = {locate(), scratch_class_, locate};
  } else if (!places_.contains(buffer)) {  // Copies of a body share one array.
    llvm::AllocaInst* array = reserve(llvm::ArrayType::get(type, product(buffer->extents).constant()), buffer->name);
    array->setAlignment(llvm::Align(cache_line_bytes));
    places_[buffer] = {array, make_alias_class(buffer->name), {}};
  }
}

llvm::Value* Frame::call_field(std::size_t offset, std::string_view name) {
  llvm::Value* field = builder_.CreatePtrAdd(call(), builder_.getInt64(offset));
  llvm::LoadInst* load = builder_.CreateLoad(builder_.getPtrTy(), field, name);
  load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(builder_.getContext(), {}));
  return load;
}

llvm::Value* Frame::pass_in_memory(llvm::ArrayRef<llvm::Value*> words) {
  // All calls share one array, so that the frame does not grow with their number.
  llvm::Type* needed = llvm::ArrayType::get(builder_.getInt64Ty(), words.size());
  if (words_ == nullptr) words_ = reserve(needed, "arguments");
  if (words_->getAllocatedType()->getArrayNumElements() < words.size()) words_->setAllocatedType(needed);
  for (std::size_t position = 0; position < words.size(); ++position) {
    builder_.CreateStore(words[position], builder_.CreateConstGEP1_64(builder_.getInt64Ty(), words_, position));
  }
  return words_;
}

// Indices wrap and addresses are not `inbounds`: an index may come from data, a masked access may lie anywhere, and
// with nothing but 64-bit arithmetic LLVM gains little from a promise. The terms come outermost variable first and the
// constant is added last, so that partial sums leave inner loops and are shared by the copies of an unrolled access.
std::vector<llvm::Value*> Frame::terms_of(const Index& index) {
  std::vector<Index::Term> terms(index.terms().begin(), index.terms().end());
  std::ranges::sort(terms, {}, [&](const Index::Term& term) { return variables_.at(term.atom).order; });
  std::vector<llvm::Value*> values;
  for (const auto& [atom, scale] : terms) {
    llvm::Value* value = variables_.at(atom).value;
    values.push_back(scale == 1 ? value : builder_.CreateMul(value, builder_.getInt64(scale)));
  }
  return values;
}

llvm::Value* Frame::evaluate(const Index& index) {
  llvm::Value* sum = nullptr;
  for (llvm::Value* term : terms_of(index)) sum = sum == nullptr ? term : builder_.CreateAdd(sum, term);
  llvm::Value* constant = builder_.getInt64(index.constant());
  return sum == nullptr ? constant : index.constant() == 0 ? sum : builder_.CreateAdd(sum, constant);
}

llvm::Value* Frame::locate(const Buffer& buffer) const {
  const Place& place = places_.at(buffer);
  return place.locate ? place.locate() : place.pointer;
}

llvm::Value* Frame::address(const Access& access) {
  llvm::Value* address = places_.at(access.buffer).pointer;
  if (access.indices.empty()) return address;
  const Index& offset = access.indices.front();
  llvm::Type* element = llvm_type(builder_.getContext(), {access.buffer->element});
  for (llvm::Value* term : terms_of(offset)) address = builder_.CreateGEP(element, address, term);
  if (offset.constant() != 0) address = builder_.CreateConstGEP1_64(element, address, offset.constant());
  return address;
}

llvm::Value* Frame::load(const Access& access, Type type, llvm::Value* mask) {
  llvm::Type* loaded = llvm_type(builder_.getContext(), type);
  llvm::Value* source = address(access);
  if (mask != nullptr && type.lanes > 1) {
    llvm::Constant* zero = llvm::Constant::getNullValue(loaded);
    return classify(builder_.CreateMaskedLoad(loaded, source, alignment_of(access), mask, zero), access);
  }
  if (mask != nullptr) {
    // Marked unpredictable, or the code generator may turn the choice back into a branch.
    llvm::Instruction* choice = builder_.Insert(llvm::SelectInst::Create(mask, source, zero_word()));
    choice->setMetadata(llvm::LLVMContext::MD_unpredictable, llvm::MDNode::get(builder_.getContext(), {}));
    source = choice;
  }
  return classify(builder_.CreateAlignedLoad(loaded, source, alignment_of(access)), access);
}

void Frame::store(const Access& access, llvm::Value* value, llvm::Value* mask) {
  llvm::Value* destination = address(access);
  if (mask == nullptr) {
    classify(builder_.CreateAlignedStore(value, destination, alignment_of(access)), access);
  } else {
    classify(builder_.CreateMaskedStore(value, destination, alignment_of(access), mask), access);
  }
}

void Frame::store_streaming(const Access& access, llvm::Value* value, int alignment) {
  llvm::MDNode* one = llvm::MDNode::get(builder_.getContext(), llvm::ConstantAsMetadata::get(builder_.getInt32(1)));
  classify(builder_.CreateAlignedStore(value, address(access), llvm::Align(alignment)), access)
      ->setMetadata(llvm::LLVMContext::MD_nontemporal, one);
}

llvm::AllocaInst* Frame::reserve(llvm::Type* type, std::string_view name) {
  llvm::BasicBlock& first = function_.getEntryBlock();
  return llvm::IRBuilder<>(&first, first.begin()).CreateAlloca(type, nullptr, identifier(name));
}

// A task or an entry reads its pointers from an array, where `noalias` cannot be said. Giving each buffer a type of its
// own, for type-based alias analysis, says as much. It needs no second function, and unlike alias scopes it takes
// space linear in the number of buffers. The types of each function have their own root, so they stay true if inlined.
llvm::MDNode* Frame::make_alias_class(std::string_view name) {
  llvm::MDBuilder metadata(builder_.getContext());
  llvm::MDNode* type = metadata.createTBAAScalarTypeNode(fmt::format("{}.{}", identifier(name), alias_classes_++),
                                                         metadata.createTBAARoot(function_.getName()));
  return metadata.createTBAAStructTagNode(type, type, 0);
}

llvm::Instruction* Frame::classify(llvm::Instruction* instruction, const Access& access) const {
  instruction->setMetadata(llvm::LLVMContext::MD_tbaa, places_.at(access.buffer).alias_class);
  return instruction;
}

llvm::Constant* Frame::zero_word() const {
  llvm::Module& module = *function_.getParent();
  constexpr std::string_view name = "constant.zero";
  return module.getOrInsertGlobal(name, builder_.getInt64Ty(), [&] {
    auto* zero = new llvm::GlobalVariable(module, builder_.getInt64Ty(), /*isConstant=*/true,
                                          llvm::GlobalValue::PrivateLinkage, builder_.getInt64(0), name);
    zero->setAlignment(llvm::Align(sizeof(std::int64_t)));
    return zero;
  });
}

}  // namespace tenloom::loops
