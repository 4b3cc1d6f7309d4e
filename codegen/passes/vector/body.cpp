#include "codegen/passes/vector/body.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "codegen/passes/math/expand.hpp"
#include "codegen/passes/vector/memory.hpp"
#include "codegen/walk.hpp"

namespace tenloom::loops {
namespace {

class VectorBody {
 public:
  VectorBody(Rewriter& rewriter, const VectorStep& step, DType number_type, const Target& target)
      : now_(rewriter),
        builder_(rewriter.builder()),
        lanes_(builder_, step.lanes, step.count, number_type),
        memory_(builder_, lanes_, target) {}

  void emit(const For& loop, const Index& first) {
    const Facts::Scope scope(builder_.facts());
    builder_.facts().assume(lanes_.var(), {0, lanes_.count()});
    now_.bind(loop.var, first + lanes_.var());
    emit(loop.body);
  }

 private:
  void emit(const Body& body) {
    for (const Statement& statement : body) {
      match(
          statement, [&](const Define& define) { now_.bind(define.value, compute(define)); },
          [&](const Let& let) { bind(let); }, [&](const Store& store) { this->store(store.access, now_(store.value)); },
          [&](const Allocate& allocate) {
            BufferInfo wide = *allocate.buffer;
            wide.lanes = lanes_.width();
            now_.bind(allocate.buffer, make_buffer(std::move(wide)));
            builder_.allocate(now_(allocate.buffer));
          },
          [&](const For& loop) { now_.copy(loop, now_(loop.range), [&](const Index&) { emit(loop.body); }); },
          [&](const If& branch) { this->branch(branch); }, [&](const Fault& fault) { this->fault(fault); },
          [&](const auto&) { now_.copy(statement); });
    }
  }

  Index simplified(const Index& old) const { return builder_.facts().simplify(now_(old)); }

  /// The lanes that take the present branch and pass `mask`.
  Value taken(const std::optional<Value>& mask) {
    const Value all = builder_.constant({boolean}, true);
    return lanes_.both(predicate_.value_or(all), mask ? now_(*mask) : all);
  }

  Value compute(const Define& define) {
    const DType type = define.value.type.element;
    return match(
        define.computation, [&](const Constant& constant) { return builder_.constant(constant.value); },
        [&](const IndexValue& value) { return lanes_.value_of(simplified(value.index)); },
        [&](const Test& test) { return lanes_.test(simplified(test.index)); },
        [&](const Apply& apply) { return this->apply(apply.op, type, now_(apply.operands)); },
        [&](const Load& load) { return this->load(load.access); },
        [&](const AnyLane& any) { return builder_.any_lane(lanes_.alive(now_(any.mask))); },
        [&](const auto&) -> Value { throw std::logic_error("a vector loop already holds vectors"); });
  }

  Value apply(Op op, DType type, std::vector<Value> operands) {
    if (info(op).op_class == OpClass::conversion) return builder_.convert(op, type, operands[0]);
    if (std::ranges::all_of(operands, [](Value operand) { return operand.type.lanes == 1; }))
      return builder_.apply(op, operands);
    if (info(op).op_class == OpClass::library && !is_polynomial(op, type)) {
      return lanes_.one_by_one([&](int lane) {
        std::vector<Value> scalars = operands;
        for (Value& scalar : scalars) scalar = lanes_.at(scalar, lane);
        return builder_.apply(op, std::move(scalars));
      });
    }
    for (Value& operand : operands) operand = lanes_.wide(operand);
    return builder_.apply(op, std::move(operands));
  }

  void bind(const Let& let) {
    const Value value = now_(let.value);
    now_.bind(let.var,
              value.type.lanes == 1 ? builder_.let(let.var.name(), value) : lanes_.name_data(let.var.name(), value));
  }

  Value load(const Access& old) {
    const Buffer buffer = now_(old.buffer);
    if (buffer->storage == Storage::variable) return builder_.load({buffer}, {buffer->element, lanes_.width()});
    const Index offset = simplified(old.indices[0]);
    // Some lane takes the present branch, so where all would load one element, only the load's own mask matters.
    const std::optional<Value> mask = old.mask ? std::optional(now_(*old.mask)) : std::nullopt;
    if (!lanes_.varies(offset) && (!mask || mask->type.lanes == 1))
      return builder_.load({buffer, {offset}, mask}, {buffer->element});
    return memory_.load(buffer, offset, taken(old.mask));
  }

  void store(const Access& old, Value value) {
    const Buffer buffer = now_(old.buffer);
    if (buffer->storage == Storage::variable)
      memory_.blend({buffer}, taken(old.mask), value);
    else
      memory_.store(buffer, simplified(old.indices[0]), taken(old.mask), value);
  }

  void branch(const If& old) {
    std::vector<Index> conditions;
    for (const Index& condition : old.conditions) conditions.push_back(simplified(condition));
    if (std::ranges::none_of(conditions, [&](const Index& condition) { return lanes_.varies(condition); })) {
      return builder_.branch(conditions, [&] { emit(old.then); }, [&] { emit(old.otherwise); });
    }
    Value holds = builder_.constant({boolean}, true);
    for (const Index& condition : conditions) holds = lanes_.both(holds, lanes_.test(condition));
    emit_where(holds, old.then);
    emit_where(builder_.apply(Op::logical_not, {holds}), old.otherwise);
  }

  void emit_where(Value condition, const Body& body) {
    if (body.empty()) return;
    const std::optional<Value> outer = std::exchange(predicate_, lanes_.both(taken(std::nullopt), condition));
    const bool is_sure = builder_.known(*predicate_).has_value();
    builder_.branch(builder_.any_lane(is_sure ? *predicate_ : lanes_.alive(*predicate_)), [&] { emit(body); });
    predicate_ = outer;
  }

  void fault(const Fault& old) {
    const Value mask = taken(old.when);
    builder_.branch(builder_.any_lane(mask), [&] {
      for (int lane = 0; lane < lanes_.width(); ++lane)
        builder_.fault(lanes_.is_alive(mask, lane), old.site, lanes_.at(now_(old.index), lane));
    });
  }

  Rewriter& now_;
  Builder& builder_;
  Lanes lanes_;
  VectorMemory memory_;
  std::optional<Value> predicate_;
};

}  // namespace

void emit_vector_body(Rewriter& rewriter, const For& loop, const VectorStep& step, const Target& target) {
  VectorBody(rewriter, step, integer_type(target.vector_bytes / loop.lanes, true), target).emit(loop, step.first);
}

}  // namespace tenloom::loops
