#include "tests/support/random_programs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "edsl/traverse.hpp"

namespace tenloom::testing {
namespace {

class ProgramMaker {
 public:
  ProgramMaker(Dice& dice, std::optional<DType> type)
      : dice_(dice), type_(type.value_or(dice.pick<DType>({f32, f32, f32, f32, f64, i32, i32, i16, i8}))) {
    for (const char* name : {"n", "m", "l"}) {
      extents_.push_back(dice.one_in(3) ? dim(name)
                                        : DimExpr(dice.one_in(4) ? dice.between(0, 3) : dice.between(4, 35)));
    }
    extents_.push_back(extents_[0] + dice.between(1, 3));
    extents_.emplace_back(dice.between(1, 5));
  }

  Function make() {
    for (int count = dice_.between(1, 2); count > 0; --count) add_input(shape());
    for (int count = dice_.between(1, 4); count > 0; --count) {
      add_stage(fmt::format("s{}", tensors_.size()));
    }
    std::vector<TenExpr> outputs = {tensors_.back()};
    if (dice_.one_in(5)) outputs.push_back(dice_.pick(tensors_));
    const Function function("f", inputs_, outputs);
    const TenExpr& output = function.outputs()[0];
    return output.shape() == inputs_[0].shape() && dice_.one_in(3) ? function.overwriting(output, inputs_[0])
                                                                   : function;
  }

 private:
  ShapeExpr shape() {
    std::vector<DimExpr> extents;
    for (int rank = dice_.pick<int>({0, 1, 1, 2, 2, 2, 2, 3}); rank > 0; --rank)
      extents.push_back(dice_.pick(extents_));
    return extents;
  }

  TenExpr add_input(const ShapeExpr& input_shape) {
    inputs_.push_back(
        placeholder(fmt::format("in{}", inputs_.size()), type_, input_shape, {.strided = dice_.one_in(8)}));
    return tensors_.emplace_back(inputs_.back());
  }

  void add_stage(const std::string& name) {
    const int kind = dice_.between(0, 14);
    if (kind == 14 && tensors_.back().rank() > 0) return add_concatenation(name);
    if (kind == 10 && depth_ < 2) return add_scan(name);
    if (kind == 11 && depth_ < 2) return dice_.one_in(3) ? add_while_loop(name) : add_choice(name);
    if (kind == 12 && tensors_.back().rank() > 0) return add_scatter(name);
    if (kind == 13 && tensors_.back().rank() > 0) return add_prefix(name);
    if (kind < 2) return tensors_.push_back(contraction(name));
    if (kind < 5 && tensors_.back().rank() > 0) return add_stencils(name);
    const std::vector<std::string> names = kind == 5 ? std::vector{name, name + "b"} : std::vector{name};
    const auto elements = [&](const std::vector<Expr>& point) {
      std::vector<Axis> axes;
      for (const Expr& axis : point) axes.push_back(axis->free_axes[0]);
      if (kind == 5 && dice_.one_in(2)) return sum_and_maximum(axes);
      std::vector<Expr> values;
      while (values.size() < names.size()) values.push_back(clamp(value(axes, kind == 5 ? 2 : 3), -9, 9));
      return values;
    };
    std::ranges::copy(compute_tuple(names, shape(), {}, elements), std::back_inserter(tensors_));
  }

  TenExpr anything(const std::string& name, const ShapeExpr& extents) {
    const std::vector<Axis> axes = make_axes(extents);
    return make_compute(name, axes, {clamp(value(axes, dice_.between(0, 2)), -9, 9)});
  }

  /// The results of a region: one like each of `wanted`, and then `extra` more of any shape.
  Tensors body(const std::string& name, const Tensors& parameters, const Tensors& wanted, int extra) {
    const Tensors outer = tensors_;
    ++depth_;
    tensors_.insert(tensors_.end(), parameters.begin(), parameters.end());
    for (int count = dice_.between(0, 2); count > 0; --count) add_stage(fmt::format("{}s{}", name, count));
    Tensors results;
    for (const TenExpr& like : wanted) {
      const TenExpr ready = dice_.pick(tensors_);
      const bool fits = ready.shape() == like.shape() && !ready->as<Compute>();
      results.push_back(fits ? ready : tensors_.emplace_back(anything(name + "r", like.shape())));
    }
    for (; extra > 0; --extra) {
      if (const TenExpr output = source(); output.rank() < 3) results.push_back(output);
    }
    --depth_;
    tensors_ = outer;
    return results;
  }

  Tensors some_tensors(int count) {
    Tensors picked;
    for (; count > 0; --count) picked.push_back(source());
    return picked;
  }

  void add_scan(const std::string& name) {
    const Tensors carries = some_tensors(dice_.between(0, 2));
    const TenExpr first = source();
    const DimExpr length = first.rank() > 0 ? first.shape()[0] : dice_.pick(extents_);
    Tensors sequences = some_tensors(1);
    sequences.push_back(first);
    std::erase_if(sequences, [&](const TenExpr& tensor) { return tensor.rank() == 0 || tensor.shape()[0] != length; });
    const auto step = [&](const Tensors& now, Tensors items) {
      items.insert(items.end(), now.begin(), now.end());
      const Tensors results = body(name, items, carries, dice_.between(0, 2));
      return Scanned{{results.begin(), results.begin() + std::ssize(now)},
                     {results.begin() + std::ssize(now), results.end()}};
    };
    const auto [last, stacked] = scan(carries, sequences, step, {dice_.one_in(3), length});
    for (const Tensors& results : {last, stacked}) tensors_.insert(tensors_.end(), results.begin(), results.end());
  }

  void add_while_loop(const std::string& name) {
    const TenExpr left = make_compute(name + "n", {}, {dice_.between(0, 3)});
    const TenExpr start = source();
    tensors_.push_back(while_loop({left > 0, left, start}, [&](const Tensors& now) {
      return Tensors{now[1] > 1, now[1] - 1, body(name, {now[2]}, {start}, 0)[0]};
    })[2]);
  }

  void add_choice(const std::string& name) {
    const Tensors operands = some_tensors(dice_.between(1, 2));
    const std::function branch = [&](const Tensors& given) { return body(name, given, operands, 0); };
    const TenExpr selector = cast(i32, anything(name + "c", {}) + 1);
    std::ranges::copy(choose(selector, operands, std::vector(dice_.between(1, 3), branch)),
                      std::back_inserter(tensors_));
  }

  void add_scatter(const std::string& name) {
    const TenExpr base = tensors_.back();
    const ShapeExpr places = {dice_.pick(extents_)};
    Tensors indices;
    for (int count = dice_.between(1, base.rank()); count > 0; --count)
      indices.push_back(cast(i32, anything(name + "i", places) + 2));
    const TenExpr values =
        anything(name + "v", places + base.shape().slice(static_cast<int>(indices.size()), base.rank()));
    tensors_.push_back(
        scatter(base, indices, values,
                {dice_.pick<std::optional<Combine>>({{}, Combine::add, Combine::add, Combine::max}), true}));
  }

  void add_prefix(const std::string& name) {
    const TenExpr terms = tensors_.back();
    const int along = dice_.between(0, terms.rank() - 1);
    const Axis k = reduce_axis("k", terms.shape()[along]);
    tensors_.push_back(compute(name, terms.shape(), {}, [&](std::vector<Expr> point) {
      const Expr i = std::exchange(point[along], k);
      const Expr is_taken = dice_.pick<Expr>({k <= i, k<i, k >= i, k> i});
      return clamp(sum(select(is_taken, clamp(terms(point), -9, 9), 0), {k}, type_), -9, 9);
    }));
  }

  void add_concatenation(const std::string& name) {
    Tensors parts = {tensors_.back()};
    tensors_.push_back(anything(name + "p", parts[0].shape()));
    parts.insert(parts.begin() + dice_.between(0, 1), tensors_.back());
    if (dice_.one_in(3)) parts.push_back(dice_.pick(parts));
    tensors_.push_back(concatenate(parts, dice_.between(0, parts[0].rank() - 1)));
  }

  /// One stencil over the last tensor; or a diamond of two, and a third over both.
  void add_stencils(const std::string& name) {
    const auto stencil = [&](const std::string& own_name, const std::vector<TenExpr>& sources) {
      const bool transposes = sources[0].rank() == 2 && dice_.one_in(8);
      const ShapeExpr& extents = sources[0].shape();
      return compute(own_name, transposes ? ShapeExpr{extents[1], extents[0]} : extents, {},
                     [&](std::vector<Expr> point) {
                       if (transposes) std::swap(point[0], point[1]);
                       Expr total = settle(0, type_);
                       for (std::size_t tap = 0; tap < 2 || tap < sources.size(); ++tap) {
                         Expr inside = true;
                         std::vector<Expr> at = point;
                         for (int axis = 0; axis < extents.rank(); ++axis) {
                           const int shift = dice_.pick<int>({0, 0, 0, -1, 1, 2});
                           if (shift == 0) continue;
                           at[axis] = at[axis] + shift;
                           if (dice_.one_in(2))
                             at[axis] = clamp(at[axis], 0, extents[axis] - 1);
                           else
                             inside = inside && at[axis] >= 0 && at[axis] < extents[axis];
                         }
                         const Expr element = clamp(sources[tap % sources.size()](at), -9, 9);
                         total = (inside->as<node::Constant>() ? element : select(inside, element, 0)) - total;
                       }
                       return total;
                     });
    };
    const TenExpr base = tensors_.back();
    tensors_.push_back(stencil(name, {base}));
    const TenExpr other = stencil(name + "b", {base});
    if (dice_.one_in(2) && other.shape() == tensors_.back().shape())
      tensors_.push_back(stencil(name + "c", {tensors_.back(), other}));
  }

  std::vector<Expr> sum_and_maximum(std::vector<Axis> axes) {
    const Axis k = axes.emplace_back(reduce_axis("k", dice_.pick(extents_)));
    std::vector<Expr> both =
        reduce({read(axes), read(axes)}, {k}, {0, -50}, [](const std::vector<Expr>& a, const std::vector<Expr>& b) {
          return std::vector{a[0] + b[0], max(a[1], b[1])};
        });
    return {clamp(both[0] - both[1], -9, 9), clamp(both[1], -9, 9)};
  }

  TenExpr source() { return dice_.one_in(2) ? tensors_.back() : dice_.pick(tensors_); }

  TenExpr contraction(const std::string& name) {
    const TenExpr left =
        tensors_.back().rank() >= 2 ? tensors_.back() : add_input({dice_.pick(extents_), dice_.pick(extents_)});
    const DimExpr columns = dice_.pick(extents_);
    const bool transposed = dice_.one_in(2);
    const TenExpr right =
        add_input(transposed ? ShapeExpr{columns, left.shape()[-1]} : ShapeExpr{left.shape()[-1], columns});
    const Axis k = reduce_axis("k", left.shape()[-1]);
    const bool has_epilogue = dice_.one_in(2);
    return compute(name, left.shape().slice(0, left.rank() - 1) + ShapeExpr{columns}, {}, [&](std::vector<Expr> point) {
      const Expr j = std::exchange(point.back(), k);
      const Expr total = sum(left(point) * (transposed ? right(j, k) : right(k, j)), {k}, type_);
      return has_epilogue ? clamp(total + cast(type_, j), -9, 9) : total;
    });
  }

  /// An index into `extent`. It adds to `inside` whatever must hold for the index to be in bounds.
  Expr index(const std::vector<Axis>& axes, const DimExpr& extent, Expr& inside) {
    std::vector<Axis> fitting = axes;
    std::erase_if(fitting, [&](const Axis& axis) { return axis.extent() != extent || axis->range.begin != 0; });
    if (!fitting.empty() && !dice_.one_in(3))
      return dice_.one_in(6) ? extent - 1 - dice_.pick(fitting) : Expr(dice_.pick(fitting));
    Expr at = cast(i64, dice_.between(-2, 2));
    for (int terms = axes.empty() ? 0 : dice_.between(1, 2); terms > 0; --terms) {
      const Axis axis = dice_.pick(axes);
      at = at + axis * dice_.pick<int>({1, 1, 1, 1, 2, 3, -1});
    }
    if (dice_.one_in(6)) at = at / dice_.between(2, 4);
    if (dice_.one_in(20)) at = at + cast(i64, read(axes));
    const int way = extent.as_constant() == 0 ? 0 : dice_.between(0, 3);
    if (way < 2) {
      inside = inside && at >= 0 && at < extent;
      return at;
    }
    if (!extent.as_constant()) inside = inside && Expr(extent) > 0;
    return way == 2 ? at % extent : clamp(at, 0, extent - 1);
  }

  Expr read(const std::vector<Axis>& axes) {
    const TenExpr tensor = source();
    Expr inside = true;
    std::vector<Expr> indices;
    for (const DimExpr& extent : tensor.shape()) indices.push_back(index(axes, extent, inside));
    const Expr element =
        inside->as<node::Constant>() ? tensor(indices) : select(inside, tensor(indices), dice_.between(0, 1));
    return tensor->as<Placeholder>() ||
                   (tensor->as<Compute>() && !tensor->as<Compute>()->bodies[0]->as<node::Component>())
               ? element
               : clamp(element, -9, 9);
  }

  Expr reduction(std::vector<Axis> axes, int depth) {
    std::vector<Axis> reduced;
    for (int count = axes.size() < 3 && dice_.one_in(3) ? 2 : 1; count > 0; --count) {
      const std::string name = fmt::format("r{}", axes.size());
      const DimExpr begin = dice_.one_in(6) ? 1 : 0;
      reduced.push_back(axes.emplace_back(
          reduce_axis(name, begin, begin + (axes.size() > 2 ? extents_.back() : dice_.pick(extents_)))));
    }
    Expr term = clamp(value(axes, depth - 1), -9, 9);
    switch (dice_.between(0, 6)) {
      case 0: return clamp(max(term, reduced), -9, 9);
      case 1: return cast(type_, argmin(term, reduced) % 7);
      case 2: return clamp(sum(select(reduced[0] <= dice_.pick(axes), term, 0), reduced, type_), -20, 20);
      default: return clamp(sum(term, reduced, type_), -20, 20);
    }
  }

  Expr value(const std::vector<Axis>& axes, int depth) {
    const int kind = depth == 0 ? 0 : dice_.between(0, 9);
    if (kind < 3) return read(axes);
    if (kind < 5 && axes.size() < 4) return reduction(axes, depth);
    const Expr a = value(axes, depth - 1);
    if (kind == 5 && !axes.empty()) return a + cast(type_, dice_.pick(axes) % 5);
    const Expr b = value(axes, depth - 1);
    if (kind == 6) return clamp(a * b, -20, 20);
    if (kind == 7) return select(a < b, a - 1, b);
    return a - b;
  }

  Dice& dice_;
  DType type_;
  std::vector<DimExpr> extents_;
  std::vector<TenExpr> inputs_;
  std::vector<TenExpr> tensors_;
  int depth_ = 0;  ///< Of regions.
};

}  // namespace

Function random_function(Dice& dice, std::optional<DType> type) { return ProgramMaker(dice, type).make(); }

}  // namespace tenloom::testing
