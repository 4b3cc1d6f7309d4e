#include "codegen/passes/vector/memory.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace tenloom::loops {
namespace {

/// With more lanes than this, what must be done lane by lane is a loop, since writing it out is slow to compile.
constexpr int most_written_out = 8;
/// Up to this step, loading all that lies between the lanes and dropping it beats loading each.
constexpr int longest_dense_step = 4;

}  // namespace

bool VectorMemory::is_all_on(Value mask) const { return builder_.known(mask) && builder_.known(mask)->as<bool>(); }

bool VectorMemory::can_mask(DType type) const {
  return lanes_.width() <= most_written_out || size_of(type) >= 4 || target_.vector_bytes == 64;
}

/// Vectors of a known length at an even step are written out at any width, since combine_lanes may make much better
/// code of them.
bool VectorMemory::is_written_out(const Index& offset, Value mask) const {
  const std::optional<Index> step = stride_of(offset, lanes_.var());
  return lanes_.width() <= most_written_out || lanes_.has_data(offset) ||
         (step && is_all_on(mask) && lanes_.count().is_constant());
}

Value VectorMemory::reversed(Value value) const {
  std::vector<int> order(lanes_.width());
  std::iota(order.rbegin(), order.rend(), 0);
  return builder_.shuffle({value}, std::move(order));
}

/// The last load is moved back to end at the last lane's element, so that none reads past it.
Value VectorMemory::load_strided(const Buffer& buffer, const Index& first, int step, Value on) const {
  const int width = lanes_.width();
  const int span = (width - 1) * step + 1;
  const auto load_at = [&](int start) {
    std::vector<int> owners(width);
    for (int lane = 0; lane < width; ++lane) owners[lane] = (start + lane) % step == 0 ? (start + lane) / step : width;
    const Value mask =
        is_all_on(on) ? on : builder_.shuffle({on, builder_.constant(on.type, false)}, std::move(owners));
    return builder_.load({buffer, {first + start}, mask}, {buffer->element, width});
  };
  Value result = load_at(0);
  for (int covered = width; covered < span; covered += width) {
    const int start = std::min(covered, span - width);
    std::vector<int> picks(width);
    for (int lane = 0; lane < width; ++lane) {
      const int element = lane * step;
      const bool is_here = element >= covered && element < covered + width;
      picks[lane] = is_here ? width + element - start : covered == width && element < width ? element : lane;
    }
    result = builder_.shuffle({result, load_at(start)}, std::move(picks));
  }
  return result;
}

/// For lanes at known distances within one vector's width, as when each element is repeated. Two loads cover them and
/// no more.
std::optional<Value> VectorMemory::load_near(const Buffer& buffer, const Index& offset) const {
  if (lanes_.has_data(offset)) return std::nullopt;
  const Index first = builder_.facts().simplify(lanes_.at(offset, 0));
  std::vector<int> picks;
  for (int lane = 0; lane < lanes_.width(); ++lane) {
    const std::optional<std::int64_t> distance =
        (builder_.facts().simplify(lanes_.at(offset, lane)) - first).as_constant();
    if (!distance || std::abs(*distance) >= lanes_.width()) return std::nullopt;
    picks.push_back(static_cast<int>(*distance));
  }
  const auto [least, most] = std::ranges::minmax(picks);
  const auto piece = static_cast<int>(std::bit_floor<unsigned>(most - least + 1));
  if (piece < 2) return std::nullopt;
  const int second = most + 1 - piece;
  for (int& pick : picks) pick = pick - least < piece ? pick - least : piece + pick - second;
  const auto load_at = [&](int start) { return builder_.load({buffer, {first + start}}, {buffer->element, piece}); };
  return builder_.shuffle({load_at(least), load_at(second)}, std::move(picks));
}

Access VectorMemory::spill(Value vector) const {
  const Access access{make_buffer({"lanes", vector.type.element, Storage::stack, {lanes_.width()}}), {0}};
  builder_.allocate(access.buffer);
  builder_.store(access, vector);
  return access;
}

void VectorMemory::copy_in_a_loop(const Buffer& buffer, const Index& offset, Value mask, const Access& spilled,
                                  bool is_load) const {
  const std::optional<Access> masks =
      mask.type.lanes > 1 && !is_all_on(mask) ? std::optional(spill(mask)) : std::nullopt;
  const Var lane("lane");
  builder_.loop({lane, {0, lanes_.count()}}, [&] {
    const Value is_on = masks ? builder_.load({masks->buffer, {lane}}, {boolean}) : lanes_.at(mask, 0);
    const Access element{buffer, {substitute(offset, lanes_.var(), lane)}, is_on};
    const Access slot{spilled.buffer, {lane}};
    builder_.store(is_load ? slot : element, builder_.load(is_load ? element : slot, {buffer->element}));
  });
}

Value VectorMemory::load(const Buffer& buffer, const Index& offset, Value mask) const {
  const Type type{buffer->element, lanes_.width()};
  const std::optional<std::int64_t> step = lanes_.step_of(offset);
  const Access first{buffer, {lanes_.at(offset, 0)}};
  if (step == 1 && buffer->padded) return builder_.load(first, type);
  const Value on = lanes_.wide(lanes_.alive(mask));
  if (step == 0) {
    const Value element = builder_.load({buffer, first.indices, builder_.any_lane(on)}, {type.element});
    return builder_.apply(Op::select, {on, lanes_.wide(element), builder_.constant(type, 0)});
  }
  if (is_all_on(on) || can_mask(type.element)) {
    if (step == 1) return builder_.load({buffer, first.indices, on}, type);
    if (step == -1) return reversed(builder_.load({buffer, {lanes_.at(offset, type.lanes - 1)}, reversed(on)}, type));
  }
  const bool can_be_dense = is_all_on(on) || (type.lanes > most_written_out && can_mask(type.element));
  if (can_be_dense && step > 1 && step <= longest_dense_step && type.lanes > 2)
    return load_strided(buffer, first.indices[0], static_cast<int>(*step), on);
  if (const std::optional<Value> near = is_all_on(on) ? load_near(buffer, offset) : std::nullopt) return *near;
  if (is_written_out(offset, mask)) {
    // Lanes past the end may hold anything, and as copies they do not stand in the way of a transposition.
    const auto last = static_cast<int>(lanes_.count().as_constant().value_or(type.lanes)) - 1;
    return lanes_.one_by_one([&](int wanted) {
      const int lane = std::min(wanted, last);
      return builder_.load({buffer, {lanes_.at(offset, lane)}, lanes_.is_alive(mask, lane)}, {type.element});
    });
  }

  const Access spilled = spill(builder_.constant(type, 0));
  // At a border, most masks turn out to be all on or all off.
  const Value any_off =
      step == 1 ? builder_.any_lane(builder_.apply(Op::logical_not, {on})) : builder_.constant({boolean}, true);
  builder_.branch(builder_.apply(Op::logical_not, {any_off}),
                  [&] { builder_.store(spilled, builder_.load(first, type)); });
  builder_.branch(lanes_.both(any_off, builder_.any_lane(on)),
                  [&] { copy_in_a_loop(buffer, offset, mask, spilled, true); });
  return builder_.load(spilled, type);
}

void VectorMemory::blend(const Access& whole, Value mask, Value value) const {
  const Value wide = lanes_.wide(value);
  builder_.store(whole, builder_.apply(Op::select, {lanes_.wide(mask), wide, builder_.load(whole, wide.type)}));
}

void VectorMemory::store_first_lanes(const Access& access, Value value) const {
  const std::int64_t count = lanes_.count().constant();
  for (int done = 0; done < count;) {
    std::vector<int> piece(std::bit_floor<std::uint64_t>(count - done));
    std::iota(piece.begin(), piece.end(), done);
    builder_.store({access.buffer, {access.indices[0] + done}},
                   std::ssize(piece) == lanes_.width() ? value : builder_.shuffle({value}, piece));
    done += static_cast<int>(piece.size());
  }
}

void VectorMemory::store(const Buffer& buffer, const Index& offset, Value mask, Value value) const {
  const bool is_contiguous = lanes_.step_of(offset) == 1;
  const Access first{buffer, {lanes_.at(offset, 0)}};
  const auto store_some = [&] {
    if (is_contiguous && can_mask(buffer->element))
      return builder_.store({buffer, first.indices, lanes_.wide(lanes_.alive(mask))}, lanes_.wide(value));
    if (!is_written_out(offset, mask)) return copy_in_a_loop(buffer, offset, mask, spill(lanes_.wide(value)), false);
    for (int lane = 0; lane < lanes_.width(); ++lane) {
      builder_.store({buffer, {lanes_.at(offset, lane)}, lanes_.is_alive(mask, lane)}, lanes_.at(value, lane));
    }
  };
  if (is_contiguous && buffer->padded) return blend(first, mask, value);
  if (!is_contiguous || !is_all_on(mask)) return store_some();
  if (lanes_.count().is_constant()) return store_first_lanes(first, lanes_.wide(value));
  // Masked stores are slow on some CPUs, and a vector in a tail is often whole all the same.
  builder_.branch(
      std::array{lanes_.count() - lanes_.width()}, [&] { builder_.store(first, lanes_.wide(value)); }, store_some);
}

}  // namespace tenloom::loops
