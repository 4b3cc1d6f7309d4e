#include "codegen/llvm/emit_module.hpp"

#include <algorithm>
#include <cstddef>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include <fmt/core.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include "codegen/llvm/frame.hpp"
#include "codegen/llvm/link.hpp"
#include "codegen/llvm/operations.hpp"
#include "runtime/embedded/abi.hpp"

namespace tenloom::loops {
namespace {

using Values = llvm::SmallVector<llvm::Value*, 8>;

/// What the functions of a module share.
struct Unit {
  const Program& program;
  llvm::Module& module;
  std::function<llvm::Function*(int)> function_for;  ///< A procedure, by its position.
};

/// The type of a function that returns nothing and takes some pointers, then some `i64`s, as all of ours do.
llvm::FunctionType* function_type(llvm::LLVMContext& context, std::size_t pointers, std::size_t integers) {
  std::vector<llvm::Type*> parameters(pointers, llvm::PointerType::getUnqual(context));
  parameters.insert(parameters.end(), integers, llvm::Type::getInt64Ty(context));
  return llvm::FunctionType::get(llvm::Type::getVoidTy(context), parameters, false);
}

/// Fills in the body of one function.
class Emitter {
 public:
  Emitter(Unit& unit, llvm::Function& function)
      : unit_(unit),
        context_(function.getContext()),
        function_(function),
        builder_(llvm::BasicBlock::Create(context_, "start", &function)),
        frame_(builder_) {
    frame_.call()->setName("call");
  }

  /// For a function that takes the Call, then each buffer, then each variable.
  void bind_directly(const Procedure& procedure) {
    llvm::Argument* argument = function_.getArg(0);
    for (const Buffer& buffer : procedure.buffers) {
      ++argument;
      if (!buffer->may_alias) argument->addAttr(llvm::Attribute::NoAlias);
      frame_.bind(buffer, [argument] { return argument; });
    }
    for (const Var& var : procedure.variables) frame_.bind(var, ++argument);
  }

  /// For an embedded::Entry or an embedded::Call::Task.
  void bind_from_arrays(const Procedure& procedure) {
    const auto read = [this](int array, llvm::Type* type, std::size_t position) {
      return builder_.CreateLoad(type, builder_.CreateConstGEP1_64(type, function_.getArg(array), position));
    };
    function_.getArg(1)->setName("buffers");
    function_.getArg(2)->setName("variables");
    for (std::size_t position = 0; position < procedure.buffers.size(); ++position) {
      frame_.bind(procedure.buffers[position], [=, this] { return read(1, builder_.getPtrTy(), position); });
    }
    for (std::size_t position = 0; position < procedure.variables.size(); ++position) {
      frame_.bind(procedure.variables[position], read(2, builder_.getInt64Ty(), position));
    }
    if (procedure.share) {
      frame_.bind(procedure.share->begin, function_.getArg(3));
      frame_.bind(procedure.share->end, function_.getArg(4));
      frame_.bind(procedure.share->worker, function_.getArg(5));
    }
  }

  void emit_and_return(const Procedure& procedure) {
    emit(procedure.body);
    if (needs_fence(procedure)) builder_.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
    builder_.CreateRetVoid();
  }

 private:
  // ---- Values ----

  llvm::Value* operand(const Value& value) const { return values_.at(value.id); }
  llvm::Value* mask_of(const Access& access) const { return access.mask ? operand(*access.mask) : nullptr; }
  llvm::Value* holds(const Index& index) { return builder_.CreateIsNotNeg(frame_.evaluate(index)); }

  llvm::Value* compute(const Constant& constant, Type type) { return llvm_constant(context_, constant.value, type); }
  llvm::Value* compute(const IndexValue& value, Type /*type*/) { return frame_.evaluate(value.index); }
  llvm::Value* compute(const Test& test, Type /*type*/) { return holds(test.index); }
  llvm::Value* compute(const Load& load, Type type) { return frame_.load(load.access, type, mask_of(load.access)); }

  llvm::Value* compute(const Apply& apply, Type type) {
    Values operands;
    for (const Value& value : apply.operands) operands.push_back(operand(value));
    return emit_operation(builder_, apply, operands, type);
  }

  llvm::Value* compute(const Pack& pack, Type type) {
    if (type.lanes == 1) return operand(pack.scalars.front());
    if (pack.scalars.size() == 1) return builder_.CreateVectorSplat(type.lanes, operand(pack.scalars.front()));
    llvm::Value* vector = llvm::PoisonValue::get(llvm_type(context_, type));
    for (std::size_t lane = 0; lane < pack.scalars.size(); ++lane) {
      vector = builder_.CreateInsertElement(vector, operand(pack.scalars[lane]), lane);
    }
    return vector;
  }

  llvm::Value* compute(const Shuffle& shuffle, Type type) {
    if (shuffle.lanes.size() > 1) {
      llvm::Value* picked = builder_.CreateShuffleVector(operand(shuffle.sources.front()),
                                                         operand(shuffle.sources.back()), shuffle.lanes);
      // LLVM would search long for a better way through the rounds of a transposition, and find none.
      const bool is_round = shuffle.sources.size() == 2 && is_float(type.element);
      return is_round ? builder_.CreateArithmeticFence(picked, picked->getType()) : picked;
    }
    const int lane = shuffle.lanes.front();
    const int width = shuffle.sources.front().type.lanes;
    return builder_.CreateExtractElement(operand(shuffle.sources[lane / width]), lane % width);
  }

  llvm::Value* compute(const AnyLane& any, Type /*type*/) {
    return builder_.CreateIsNotNull(builder_.CreateBitCast(operand(any.mask), builder_.getIntNTy(any.mask.type.lanes)));
  }

  // ---- Statements ----

  void emit(const Body& body) {
    // Nothing in a procedure reads what it streams, so those stores can wait, and share one test of their alignment.
    std::vector<const Store*> streaming;
    for (const Statement& statement : body) {
      const auto* store = std::get_if<Store>(&statement);
      if (store != nullptr && store->streams) {
        streaming.push_back(store);
        continue;
      }
      if (!std::holds_alternative<Define>(statement)) emit_streaming(std::exchange(streaming, {}));
      std::visit([this](const auto& node) { emit(node); }, statement);
    }
    emit_streaming(streaming);
  }

  void emit_streaming(const std::vector<const Store*>& stores) {
    if (stores.empty()) return;
    Values addresses;
    for (const Store* store : stores)
      addresses.push_back(builder_.CreatePtrToInt(frame_.address(store->access), builder_.getInt64Ty()));
    llvm::Value* bits = builder_.CreateOr(addresses);
    llvm::BasicBlock* after = make_block("after");
    const auto stream_if_aligned = [&](int bytes) {
      llvm::BasicBlock* aligned = make_block("aligned");
      llvm::BasicBlock* unaligned = make_block("unaligned");
      builder_.CreateCondBr(builder_.CreateIsNull(builder_.CreateAnd(bits, bytes - 1)), aligned, unaligned);
      fill(aligned, after, [&] {
        for (const Store* store : stores) frame_.store_streaming(store->access, operand(store->value), bytes);
      });
      enter(unaligned);
    };
    // Any allocator aligns to 16 bytes, but a whole line in four pieces is slow.
    const auto is_line = [](const Store* store) {
      return store->value.type.lanes * size_of(store->value.type.element) == 64;
    };
    if (std::ranges::all_of(stores, is_line)) stream_if_aligned(64);
    stream_if_aligned(16);
    for (const Store* store : stores) frame_.store(store->access, operand(store->value), nullptr);
    builder_.CreateBr(after);
    enter(after);
  }

  void emit(const Define& define) {
    values_[define.value.id] =
        std::visit([&](const auto& node) { return compute(node, define.value.type); }, define.computation);
  }

  void emit(const Let& let) { frame_.bind(let.var, operand(let.value)); }
  void emit(const Allocate& allocate) { frame_.allocate(allocate); }

  void emit(const Store& store) {
    llvm::Value* mask = mask_of(store.access);
    if (mask != nullptr && store.value.type.lanes == 1) {
      emit_if(mask, [&] { frame_.store(store.access, operand(store.value), nullptr); });
    } else {
      frame_.store(store.access, operand(store.value), mask);
    }
  }

  /// For reading, into every level of the data cache.
  void emit(const Fetch& fetch) {
    builder_.CreateIntrinsic(
        llvm::Intrinsic::prefetch, {builder_.getPtrTy()},
        {frame_.address(fetch.access), builder_.getInt32(0), builder_.getInt32(3), builder_.getInt32(1)});
  }

  /// Loops test at the bottom, which is the form that LLVM's loop passes want, so that no pass has to rotate them.
  void emit(const For& loop) {
    llvm::Value* begin = frame_.evaluate(loop.range.begin);
    llvm::Value* end = frame_.evaluate(loop.range.end);
    const auto iterate = [&] {
      llvm::BasicBlock* before = builder_.GetInsertBlock();
      llvm::BasicBlock* top = start_block(fmt::format("for.{}", identifier(loop.var.name())));
      llvm::PHINode* counter = builder_.CreatePHI(builder_.getInt64Ty(), 2);
      frame_.bind(loop.var, counter);
      llvm::BasicBlock* done = make_block(fmt::format("done.{}", identifier(loop.var.name())));
      llvm::BasicBlock* outer_exit = std::exchange(exit_, done);
      emit(loop.body);
      exit_ = outer_exit;
      llvm::Value* next = builder_.CreateNSWAdd(counter, builder_.getInt64(1));
      counter->addIncoming(begin, before);
      counter->addIncoming(next, builder_.GetInsertBlock());
      builder_.CreateCondBr(builder_.CreateICmpNE(next, end), top, done);
      enter(done);
    };
    const Index extent = loop.range.extent();
    if (!extent.is_constant()) {
      emit_if(builder_.CreateICmpSLT(begin, end), iterate);
    } else if (extent.constant() > 0) {
      iterate();
    }
  }

  void emit(const If& branch) {
    Values conditions;
    for (const Index& condition : branch.conditions) conditions.push_back(holds(condition));
    llvm::Value* all = conditions.empty() ? builder_.getTrue() : builder_.CreateAnd(conditions);
    llvm::BasicBlock* then = make_block("then");
    llvm::BasicBlock* after = make_block("after");
    llvm::BasicBlock* otherwise = branch.otherwise.empty() ? after : make_block("else");
    builder_.CreateCondBr(all, then, otherwise);
    fill(then, after, [&] { emit(branch.then); });
    if (otherwise != after) fill(otherwise, after, [&] { emit(branch.otherwise); });
    enter(after);
  }

  void emit(const Leave& leave) {
    llvm::BasicBlock* rest = make_block("stay");
    builder_.CreateCondBr(operand(leave.when), exit_, rest);
    enter(rest);
  }

  void emit(const Fault& fault) {
    const llvm::FunctionCallee record =
        unit_.module.getOrInsertFunction(record_fault_symbol, function_type(context_, 1, 2));
    const auto call = [&] {
      builder_.CreateCall(record, {frame_.call(), builder_.getInt64(fault.site), operand(fault.index)})
          ->addFnAttr(llvm::Attribute::Cold);
    };
    emit_if(operand(fault.when), call, llvm::MDBuilder(context_).createUnlikelyBranchWeights());
  }

  void emit(const RoutineCall& call) {
    Values fields;
    for (const RoutineCall::Argument& argument : call.arguments) {
      if (const auto* index = std::get_if<Index>(&argument)) {
        fields.push_back(frame_.evaluate(*index));
      } else if (const auto* access = std::get_if<Access>(&argument)) {
        fields.push_back(frame_.address(*access));
      } else {
        fields.push_back(llvm::ConstantPointerNull::get(builder_.getPtrTy()));
      }
    }
    const llvm::FunctionCallee callee = unit_.module.getOrInsertFunction(
        symbol_of(call.routine, call.element, *unit_.program.target), function_type(context_, 1, 0));
    builder_.CreateCall(callee, frame_.pass_in_memory(fields));
  }

  void emit(const Invoke& invoke) {
    // Parts of the code generator are quadratic in the length of a block, and an entry may make thousands of calls.
    start_block("invoke");
    Values arguments;
    for (const Buffer& buffer : invoke.buffers) arguments.push_back(frame_.locate(buffer));
    for (const Index& index : invoke.arguments) arguments.push_back(frame_.evaluate(index));
    llvm::Function* callee = unit_.function_for(invoke.procedure);
    if (!unit_.program.procedures[invoke.procedure].share) {
      arguments.insert(arguments.begin(), frame_.call());
      builder_.CreateCall(callee, arguments);
      return;
    }
    llvm::Value* buffers = frame_.pass_in_memory(arguments);
    llvm::Value* variables = builder_.CreateConstGEP1_64(builder_.getPtrTy(), buffers, invoke.buffers.size());
    llvm::Value* launch = frame_.call_field(offsetof(embedded::Call, launch), "launch");
    builder_.CreateCall(function_type(context_, 4, 1), launch,
                        {frame_.call(), callee, buffers, variables, frame_.evaluate(invoke.count)});
  }

  // ---- Blocks ----

  llvm::BasicBlock* make_block(const std::string& name) { return llvm::BasicBlock::Create(context_, name, &function_); }

  /// Carries on in `block`, which goes last so that the function reads in the order of the program.
  void enter(llvm::BasicBlock* block) {
    if (block != &function_.back()) block->moveAfter(&function_.back());
    builder_.SetInsertPoint(block);
  }

  /// Falls through into a new block.
  llvm::BasicBlock* start_block(const std::string& name) {
    llvm::BasicBlock* block = make_block(name);
    builder_.CreateBr(block);
    enter(block);
    return block;
  }

  void fill(llvm::BasicBlock* block, llvm::BasicBlock* next, llvm::function_ref<void()> contents) {
    enter(block);
    contents();
    builder_.CreateBr(next);
  }

  void emit_if(llvm::Value* condition, llvm::function_ref<void()> contents, llvm::MDNode* weights = nullptr) {
    llvm::BasicBlock* then = make_block("then");
    llvm::BasicBlock* after = make_block("after");
    builder_.CreateCondBr(condition, then, after, weights);
    fill(then, after, contents);
    enter(after);
  }

  Unit& unit_;
  llvm::LLVMContext& context_;
  llvm::Function& function_;
  llvm::IRBuilder<> builder_;
  Frame frame_;
  llvm::BasicBlock* exit_ = nullptr;  ///< Where the innermost open loop ends.
  std::unordered_map<int, llvm::Value*> values_;
};

/// Whether `body` leaves all the work to other procedures.
bool only_delegates(const Body& body) {
  const auto invokes = [](const Statement& statement) { return std::holds_alternative<Invoke>(statement); };
  return std::ranges::any_of(body, invokes) && std::ranges::none_of(body, [](const Statement& statement) {
           return std::holds_alternative<For>(statement) || std::holds_alternative<If>(statement) ||
                  std::holds_alternative<Store>(statement);
         });
}

llvm::FunctionType* type_of(const Program& program, const Procedure& procedure, llvm::LLVMContext& context) {
  if (&procedure == &program.procedures.back()) return function_type(context, 3, 0);
  return procedure.share ? function_type(context, 3, 3)
                         : function_type(context, 1 + procedure.buffers.size(), procedure.variables.size());
}

void define(Unit& unit, int position) {
  const Procedure& procedure = unit.program.procedures[position];
  const bool is_entry = &procedure == &unit.program.procedures.back();
  llvm::Function* function = unit.function_for(position);
  function->setDoesNotThrow();
  if (only_delegates(procedure.body)) {
    // Optimising a list of calls gains nothing, and takes more than linear time.
    function->addFnAttr(llvm::Attribute::OptimizeNone);
    function->addFnAttr(llvm::Attribute::NoInline);
  }
  Emitter emitter(unit, *function);
  if (is_entry || procedure.share) {
    emitter.bind_from_arrays(procedure);
  } else {
    emitter.bind_directly(procedure);
  }
  emitter.emit_and_return(procedure);
}

}  // namespace

void emit_module(const Program& program, const std::string& entry, llvm::Module& module) {
  std::vector<llvm::Function*> functions;
  Unit unit{program, module, [&](int position) { return functions.at(position); }};
  for (const Procedure& procedure : program.procedures) {
    const bool is_entry = &procedure == &program.procedures.back();
    // No C symbol has a dot, and no intrinsic starts like this. LLVM numbers names that repeat.
    const std::string name = fmt::format("{}.{}", procedure.share ? "task" : "procedure", identifier(procedure.name));
    functions.push_back(llvm::Function::Create(
        type_of(program, procedure, module.getContext()),
        is_entry ? llvm::Function::ExternalLinkage : llvm::Function::InternalLinkage, is_entry ? entry : name, module));
    define(unit, static_cast<int>(functions.size()) - 1);
  }
}

void emit_part(const Program& program, std::span<const int> procedures, llvm::Module& module) {
  const auto function_for = [&](int position) {
    const std::string symbol = position + 1 == std::ssize(program.procedures)
                                   ? std::string(entry_symbol)
                                   : fmt::format("{}{}", own_prefix, position);
    llvm::FunctionType* type = type_of(program, program.procedures[position], module.getContext());
    return llvm::cast<llvm::Function>(module.getOrInsertFunction(symbol, type).getCallee());
  };
  Unit unit{program, module, function_for};
  for (const int position : procedures) define(unit, position);
}

}  // namespace tenloom::loops
