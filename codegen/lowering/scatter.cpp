// The values go in one after another. Where each fills a long row, every task takes a band of the result's rows and
// walks all the indices, so that each element still gets its values in order.

#include "codegen/lowering/halves.hpp"
#include "codegen/lowering/produce.hpp"
#include "codegen/lowering/values.hpp"
#include "edsl/axes.hpp"
#include "edsl/conditions.hpp"
#include "edsl/read_safety.hpp"

namespace tenloom::loops {
namespace {

constexpr std::int64_t bands = 8;
constexpr double shortest_shared_row = 64;
constexpr double least_shared_work = 1 << 17;

class ScatterLowering {
 public:
  ScatterLowering(Context& context, int id)
      : context_(context),
        builder_(context.builder),
        definition_(context.definitions[id]),
        scatter_(*definition_.tensor->as<Scatter>()),
        places_(std::span(definition_.axes).first(scatter_.indices[0].rank())),
        window_(std::span(definition_.axes).subspan(places_.size())) {}

  void run() {
    const TenExpr& result = definition_.tensor;
    copy(context_, context_.view_of(definition_.operands[0]), context_.view_of(result), result);
    const auto walk = [&](const std::optional<Range>& band) { open(places_, [&] { put_row(band); }); };
    if (estimate_points(window_) < shortest_shared_row || estimate_points(definition_.axes) < least_shared_work)
      return walk(std::nullopt);
    const Var band("band");
    const Index height = ceil_div(result.shape()[0].index(), bands);
    builder_.loop({band, {0, bands}, LoopKind::parallel},
                  [&] { walk(Range{band * height, (band + Index(1)) * height}); });
  }

 private:
  void open(std::span<const Axis> axes, const Builder::Emit& body) {
    if (axes.empty()) return body();
    const Var var(axes[0].name());
    point_.values[axes[0]->var] = var;
    builder_.loop({var, axes[0]->range}, [&] { open(axes.subspan(1), body); });
  }

  void put_row(const std::optional<Range>& band) {
    const auto as_unsigned = [&](Value value) { return builder_.convert(Op::cast, u64, value); };
    const TenExpr& result = definition_.tensor;
    Value inside = builder_.constant({boolean}, true);
    std::vector<Index> row;
    for (const Value index : ValueLowering(context_, point_).lower(std::span(definition_.bodies).subspan(1))) {
      const auto axis = static_cast<int>(row.size());
      const Index& extent = result.shape()[axis].index();
      const auto [least, most] = bounds_of(definition_.bodies[axis + 1]);
      const bool always_fits = least && most && builder_.facts().proves(point_(min(*least, extent - 1 - *most)));
      const Value fits = always_fits
                             ? builder_.constant({boolean}, true)
                             : builder_.apply(Op::less, {as_unsigned(index), as_unsigned(builder_.index(extent))});
      if (!scatter_.drops && !always_fits) {
        const int site = context_.fault_site(describe_stray_write(context_.plan.name_of(result), result, axis));
        builder_.fault(builder_.apply(Op::logical_not, {fits}), site, index);
      }
      inside = builder_.apply(Op::logical_and, {inside, fits});
      row.push_back(builder_.let("at", builder_.apply(Op::select, {fits, index, builder_.index(0)})));
    }
    builder_.branch(inside, [&] {
      builder_.branch(band ? Conjunction{row[0] - band->begin, band->end - 1 - row[0]} : Conjunction(),
                      [&] { fill(row); });
    });
  }

  void fill(const std::vector<Index>& row) {
    if (window_.empty()) return put(row);
    open(window_.first(window_.size() - 1), [&] {
      const Index& length = window_.back()->range.end;
      const std::int64_t lanes = context_.target.lanes(definition_.tensor.dtype());
      const Var step("step");
      const Var lane("lane");
      point_.values[window_.back()->var] = step * Index(lanes) + lane;
      builder_.loop({step, {0, ceil_div(length, lanes)}}, [&] {
        builder_.loop({lane, {0, min(length - step * Index(lanes), lanes)}, LoopKind::vector}, [&] { put(row); });
      });
    });
  }

  void put(std::vector<Index> indices) {
    for (const Axis& axis : window_) indices.push_back(point_(axis->var));
    const Access element = context_.view_of(definition_.tensor).at(std::move(indices));
    const Value value = ValueLowering(context_, point_).lower(std::span(definition_.bodies).first(1))[0];
    builder_.store(element, scatter_.combine ? combined(builder_.load(element, value.type), value) : value);
  }

  Value combined(Value old, Value value) {
    const DType type = definition_.tensor.dtype();
    if (!is_half(type)) return builder_.apply(*scatter_.combine, {old, value});
    const Value wide =
        builder_.apply(*scatter_.combine, {widen_half(builder_, old, type), widen_half(builder_, value, type)});
    return round_to_half(builder_, wide, type);
  }

  Context& context_;
  Builder& builder_;
  const Definition& definition_;
  const Scatter& scatter_;
  std::span<const Axis> places_;  ///< The axes of the indices,
  std::span<const Axis> window_;  ///< and those of the values after them.
  Point point_;
};

}  // namespace

void lower_scatter(Context& context, int id) { ScatterLowering(context, id).run(); }

}  // namespace tenloom::loops
