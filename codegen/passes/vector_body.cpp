// A value that is the same in all lanes stays a scalar. Whatever has no vector form is done lane by lane.

#include "codegen/passes/vector_body.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "codegen/walk.hpp"
#include "edsl/index/bounds.hpp"

namespace tenloom::loops {
namespace {

class VectorBody {
 public:
  VectorBody(Rewriter& rewriter, const VectorStep& step, DType lane_type)
      : now_(rewriter),
        builder_(rewriter.builder()),
        count_(builder_.facts().simplify(min(step.count, step.lanes))),
        lanes_(step.lanes),
        lane_type_(lane_type) {}

  void emit(const For& loop, const Index& first) {
    const Facts::Scope scope(builder_.facts());
    builder_.facts().assume(lane_, {0, count_});
    now_.bind(loop.var, first + lane_);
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
            wide.lanes = lanes_;
            now_.bind(allocate.buffer, make_buffer(std::move(wide)));
            builder_.allocate(now_(allocate.buffer));
          },
          [&](const For& loop) { now_.copy(loop, now_(loop.range), [&](const Index&) { emit(loop.body); }); },
          [&](const If& branch) { this->branch(branch); }, [&](const Fault& fault) { this->fault(fault); },
          [&](const auto&) { now_.copy(statement); });
    }
  }

  // ---- Lanes ----

  Index simplified(const Index& old) const { return builder_.facts().simplify(now_(old)); }

  bool varies(const Index& index) const {
    return mentions(index, lane_) ||
           std::ranges::any_of(data_, [&](const auto& entry) { return mentions(index, entry.first); });
  }

  Index in_lane(const Index& index, int lane) const {
    return substitute(index, [&](const Atom& atom) -> std::optional<Index> {
      if (atom == lane_) return lane;
      const auto found = data_.find(atom);
      return found == data_.end() ? std::nullopt : std::optional(found->second[lane]);
    });
  }

  /// The constant step from each lane to the next, if there is one.
  std::optional<std::int64_t> step_of(const Index& index) const {
    const std::int64_t step = index.scale_of(lane_);
    return varies(Index(index).add(lane_, -step)) ? std::nullopt : std::optional(step);
  }

  Value wide(Value value) { return builder_.broadcast(value, lanes_); }
  Value lane_of(Value value, int lane) { return value.type.lanes == 1 ? value : builder_.shuffle({value}, {lane}); }

  Value lane_by_lane(const std::function<Value(int)>& scalar) {
    std::vector<Value> scalars;
    scalars.reserve(lanes_);
    for (int lane = 0; lane < lanes_; ++lane) scalars.push_back(scalar(lane));
    return builder_.pack(std::move(scalars));
  }

  Value ramp(DType type, std::int64_t step) {
    return lane_by_lane([&](int lane) { return builder_.constant({type}, lane * step); });
  }

  Value both(Value a, Value b) {
    const int lanes = std::max(a.type.lanes, b.type.lanes);
    return builder_.apply(Op::logical_and, {builder_.broadcast(a, lanes), builder_.broadcast(b, lanes)});
  }

  /// The lanes from `first` on, or those before it.
  Value lanes_from(const Index& first, bool onwards) {
    const Value edge = wide(builder_.convert(Op::cast, lane_type_, builder_.index(max(min(first, lanes_), 0))));
    const Value numbers = ramp(lane_type_, 1);
    return onwards ? builder_.apply(Op::less_equal, {edge, numbers}) : builder_.apply(Op::less, {numbers, edge});
  }

  Value test(const Index& index) {
    const Facts& facts = builder_.facts();
    if (!varies(index) || facts.proves(index) || facts.refutes(index)) return builder_.test(index);
    const std::optional<std::int64_t> step = step_of(index);
    if (!step) return lane_by_lane([&](int lane) { return builder_.test(in_lane(index, lane)); });
    const Index start = in_lane(index, 0);
    return *step > 0 ? lanes_from(ceil_div(-start, *step), true) : lanes_from(start / -*step + 1, false);
  }

  /// The lanes that take the present branch and pass `mask`.
  Value taken(const std::optional<Value>& mask) {
    const Value all = builder_.constant({boolean}, true);
    return both(predicate_.value_or(all), mask ? now_(*mask) : all);
  }
  /// Those of `mask` that are iterations of the loop.
  Value alive(Value mask) { return count_ == lanes_ ? mask : both(mask, lanes_from(count_, false)); }

  // ---- Values ----

  Value compute(const Define& define) {
    const DType type = define.value.type.element;
    return match(
        define.computation, [&](const Constant& constant) { return builder_.constant(constant.value); },
        [&](const IndexValue& value) { return index_value(simplified(value.index)); },
        [&](const Test& old) { return test(simplified(old.index)); },
        [&](const Apply& apply) { return this->apply(apply.op, type, now_(apply.operands)); },
        [&](const Load& load) { return this->load(load.access, type); },
        [&](const auto&) -> Value { throw std::logic_error("a vector loop already holds vectors"); });
  }

  Value index_value(const Index& index) {
    if (!varies(index)) return builder_.index(index);
    const std::optional<std::int64_t> step = step_of(index);
    if (!step) return lane_by_lane([&](int lane) { return builder_.index(in_lane(index, lane)); });
    return builder_.apply(Op::add, {wide(builder_.index(in_lane(index, 0))), ramp(i64, *step)});
  }

  Value apply(Op op, DType type, std::vector<Value> operands) {
    if (info(op).op_class == OpClass::conversion) return builder_.convert(op, type, operands[0]);
    if (std::ranges::all_of(operands, [](Value operand) { return operand.type.lanes == 1; }))
      return builder_.apply(op, operands);
    if (info(op).op_class == OpClass::library) {
      return lane_by_lane([&](int lane) {
        std::vector<Value> scalars = operands;
        for (Value& scalar : scalars) scalar = lane_of(scalar, lane);
        return builder_.apply(op, std::move(scalars));
      });
    }
    for (Value& operand : operands) operand = wide(operand);
    return builder_.apply(op, std::move(operands));
  }

  void bind(const Let& let) {
    const Value value = now_(let.value);
    if (value.type.lanes == 1) return now_.bind(let.var, builder_.let(let.var.name(), value));
    const Var stand_in(let.var.name());
    for (int lane = 0; lane < lanes_; ++lane)
      data_[stand_in].push_back(builder_.let(let.var.name(), lane_of(value, lane)));
    now_.bind(let.var, stand_in);
  }

  // ---- Memory ----

  Value load(const Access& old, DType type) {
    const Buffer buffer = now_(old.buffer);
    if (buffer->storage == Storage::variable) return builder_.load({buffer}, {type, lanes_});
    const Index offset = simplified(old.indices[0]);
    const std::optional<std::int64_t> step = step_of(offset);
    if (buffer->padded && step == 1) return builder_.load({buffer, {in_lane(offset, 0)}}, {type, lanes_});
    if (step == 0) {
      // Some lane takes the present branch, so only the load's own mask matters.
      Value mask = old.mask ? now_(*old.mask) : builder_.constant({boolean}, true);
      if (mask.type.lanes == 1) return builder_.load({buffer, {offset}, mask}, {type});
    }
    const Value mask = alive(taken(old.mask));
    if (step == 1) return builder_.load({buffer, {in_lane(offset, 0)}, wide(mask)}, {type, lanes_});
    if (step == -1)
      return reversed(builder_.load({buffer, {in_lane(offset, lanes_ - 1)}, reversed(wide(mask))}, {type, lanes_}));
    const Value own = taken(old.mask);
    return lane_by_lane(
        [&](int lane) { return builder_.load({buffer, {in_lane(offset, lane)}, is_on(own, lane)}, {type}); });
  }

  Value is_on(Value mask, int lane) { return both(lane_of(mask, lane), builder_.test(count_ - 1 - lane)); }

  Value reversed(Value value) {
    std::vector<int> order(lanes_);
    std::iota(order.rbegin(), order.rend(), 0);
    return builder_.shuffle({value}, std::move(order));
  }

  void store(const Access& old, Value given) {
    const Buffer buffer = now_(old.buffer);
    Value value = wide(given);
    const Value mask = taken(old.mask);
    // Accumulators are stored whole, so that they can stay in registers.
    const auto blend = [&](const Access& whole) {
      builder_.store(whole, builder_.apply(Op::select, {wide(mask), value, builder_.load(whole, value.type)}));
    };
    if (buffer->storage == Storage::variable) return blend({buffer});
    const Index offset = simplified(old.indices[0]);
    const Access access{buffer, {in_lane(offset, 0)}};
    if (buffer->padded && step_of(offset) == 1) return blend(access);
    if (step_of(offset) != 1) {
      for (int lane = 0; lane < lanes_; ++lane)
        builder_.store({buffer, {in_lane(offset, lane)}, is_on(mask, lane)}, lane_of(given, lane));
    } else if (!builder_.known(mask) || !builder_.known(mask)->as<bool>()) {
      builder_.store({buffer, access.indices, wide(alive(mask))}, value);
    } else if (count_.is_constant()) {
      store_in_pieces(access, value);
    } else {
      // Masked stores are slow on some CPUs, and a vector in a tail is often whole all the same.
      builder_.branch(
          std::array{count_ - lanes_}, [&] { builder_.store(access, value); },
          [&] { builder_.store({buffer, access.indices, lanes_from(count_, false)}, value); });
    }
  }

  void store_in_pieces(const Access& access, Value value) {
    for (int done = 0; done < count_.constant();) {
      std::vector<int> piece(std::bit_floor<std::uint64_t>(count_.constant() - done));
      std::iota(piece.begin(), piece.end(), done);
      builder_.store({access.buffer, {access.indices[0] + done}},
                     std::ssize(piece) == lanes_ ? value : builder_.shuffle({value}, piece));
      done += static_cast<int>(piece.size());
    }
  }

  // ---- Control ----

  void branch(const If& old) {
    std::vector<Index> conditions;
    for (const Index& condition : old.conditions) conditions.push_back(simplified(condition));
    if (std::ranges::none_of(conditions, [&](const Index& condition) { return varies(condition); })) {
      return builder_.branch(conditions, [&] { emit(old.then); }, [&] { emit(old.otherwise); });
    }
    Value holds = builder_.constant({boolean}, true);
    for (const Index& condition : conditions) holds = both(holds, test(condition));
    emit_where(holds, old.then);
    emit_where(builder_.apply(Op::logical_not, {holds}), old.otherwise);
  }

  void emit_where(Value condition, const Body& body) {
    if (body.empty()) return;
    const std::optional<Value> outer = std::exchange(predicate_, both(taken(std::nullopt), condition));
    const bool is_sure = builder_.known(*predicate_).has_value();
    builder_.branch(builder_.any_lane(is_sure ? *predicate_ : alive(*predicate_)), [&] { emit(body); });
    predicate_ = outer;
  }

  void fault(const Fault& old) {
    const Value mask = taken(old.when);
    builder_.branch(builder_.any_lane(mask), [&] {
      for (int lane = 0; lane < lanes_; ++lane)
        builder_.fault(is_on(mask, lane), old.site, lane_of(now_(old.index), lane));
    });
  }

  Rewriter& now_;
  Builder& builder_;
  Index count_;  ///< Of lanes that are on.
  int lanes_;
  DType lane_type_;  ///< An integer type as wide as the loop's widest.
  Var lane_{"lane"};
  std::unordered_map<Atom, std::vector<Index>> data_;  ///< Indices that come from data, for each lane.
  std::optional<Value> predicate_;
};

}  // namespace

void emit_vector_body(Rewriter& rewriter, const For& loop, const VectorStep& step, const Target& target) {
  VectorBody(rewriter, step, integer_type(target.vector_bytes / loop.lanes, true)).emit(loop, step.first);
}

}  // namespace tenloom::loops
