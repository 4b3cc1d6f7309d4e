#include "edsl/control.hpp"

#include <fmt/format.h>

#include <atomic>
#include <tenloom/runtime/error.hpp>

namespace tenloom {
namespace {

bool is_like(const TenExpr& a, const TenExpr& b) { return a.dtype() == b.dtype() && a.shape() == b.shape(); }

/// A region's stages take their parameters to be contiguous, so a strided input is copied first.
void add_operands(Control& control, const Tensors& operands) {
  for (const TenExpr& operand : operands) {
    const bool is_strided = !strides_of(operand).empty();
    control.operands.push_back(is_strided ? compute(operand.name() + "_dense", operand.shape(), {}, operand) : operand);
  }
}

void check_carries(const Control& control) {
  const Region& body = control.regions[0];
  const bool may_have_more = control.kind == Control::Kind::scan;
  if (body.results.size() < control.carries || (!may_have_more && body.results.size() > control.carries)) {
    throw Error(fmt::format("{} has {} carries, but its body gives {}", name_of(control.kind), control.carries,
                            body.results.size()));
  }
  for (std::size_t i = 0; i < control.carries; ++i) {
    if (is_like(body.results[i], control.operands[i])) continue;
    throw Error(fmt::format("carry {} of {} starts as {}, but its body gives {}", i, name_of(control.kind),
                            describe(control.operands[i]), describe(body.results[i])),
                "a carry keeps its type and its shape");
  }
}

void check_branches(const Control& control) {
  if (control.regions.empty()) throw Error("choose needs at least one branch");
  const Tensors& first = control.regions[0].results;
  for (std::size_t branch = 1; branch < control.regions.size(); ++branch) {
    const Tensors& other = control.regions[branch].results;
    if (other.size() != first.size()) {
      throw Error(fmt::format("branch 0 of choose gives {} tensors, but branch {} gives {}", first.size(), branch,
                              other.size()));
    }
    for (std::size_t i = 0; i < first.size(); ++i) {
      if (is_like(first[i], other[i])) continue;
      throw Error(fmt::format("branch 0 of choose gives {} where branch {} gives {}", describe(first[i]), branch,
                              describe(other[i])));
    }
  }
}

}  // namespace

const char* name_of(Control::Kind kind) {
  return kind == Control::Kind::scan ? "scan" : kind == Control::Kind::repeat ? "while_loop" : "choose";
}

Control start_scan(const Tensors& carries, const Tensors& sequences, const ScanOptions& options) {
  std::optional<DimExpr> length = options.length;
  for (const TenExpr& sequence : sequences) {
    if (sequence.rank() == 0) throw Error(fmt::format("scan cannot walk {}, which has no axis", describe(sequence)));
    if (length && *length != sequence.shape()[0]) {
      throw Error(
          fmt::format("scan takes {} steps, but is given the sequence {}", to_string(*length), describe(sequence)));
    }
    length = sequence.shape()[0];
  }
  if (!length) throw Error("scan needs a sequence or a length");
  if (length->as_constant().value_or(0) < 0) throw Error(fmt::format("scan cannot take {} steps", to_string(*length)));
  Control control{
      .kind = Control::Kind::scan, .carries = carries.size(), .length = length->index(), .reverse = options.reverse};
  add_operands(control, carries);
  add_operands(control, sequences);
  return control;
}

Control start_while_loop(const Tensors& carries) {
  if (carries.empty() || carries[0].dtype() != boolean || carries[0].rank() != 0) {
    throw Error(fmt::format("the first carry of while_loop must be a scalar bool, but is {}",
                            carries.empty() ? "missing" : describe(carries[0])),
                "it says whether to take another step");
  }
  Control control{.kind = Control::Kind::repeat, .carries = carries.size()};
  add_operands(control, carries);
  return control;
}

Control start_choice(const TenExpr& selector, const Tensors& operands) {
  if (is_float(selector.dtype()) || selector.rank() != 0) {
    throw Error(fmt::format("the selector of choose must be a scalar integer or bool, but is {}", describe(selector)));
  }
  Control control{.kind = Control::Kind::choice, .operands = {selector}};
  add_operands(control, operands);
  return control;
}

std::span<const TenExpr> passed_operands(const Control& control) {
  return std::span(control.operands).subspan(control.kind == Control::Kind::choice ? 1 : 0);
}

Region& add_region(Control& control, std::span<const std::string> names) {
  static std::atomic<RegionId> last_id = 0;
  Region region{++last_id};
  for (const TenExpr& operand : passed_operands(control)) {
    const std::size_t position = region.parameters.size();
    const bool is_item = control.kind == Control::Kind::scan && position >= control.carries;
    const std::string name = position < names.size() ? names[position] : operand.name() + (is_item ? "_item" : "_now");
    const ShapeExpr shape = operand.shape().slice(is_item ? 1 : 0, operand.rank());
    region.parameters.push_back(make_tensor({{name}, {shape}, {operand.dtype()}, RegionParameter(), {region.id}}));
  }
  return control.regions.emplace_back(std::move(region));
}

Tensors finish(Control control) {
  if (control.kind == Control::Kind::choice)
    check_branches(control);
  else
    check_carries(control);
  TensorNode node;
  const auto add = [&](const TenExpr& like, const char* suffix, bool is_stacked) {
    node.names.push_back(like.name() + suffix);
    node.shapes.push_back(is_stacked ? ShapeExpr{DimExpr(control.length)} + like.shape() : like.shape());
    node.types.push_back(like.dtype());
  };
  for (const TenExpr& result : control.regions[0].results) {
    const bool is_stacked = control.kind == Control::Kind::scan && node.names.size() >= control.carries;
    add(result, is_stacked ? "_all" : control.kind == Control::Kind::choice ? "_chosen" : "_last", is_stacked);
  }
  for (std::size_t i = 0; control.kind == Control::Kind::scan && i < control.carries; ++i)
    add(control.operands[i], "_history", true);
  if (node.names.empty()) return {};
  node.kind = std::move(control);
  return components_of(make_tensor(std::move(node)));
}

Scanned scan(const Tensors& carries, const Tensors& sequences,
             const std::function<Scanned(const Tensors&, const Tensors&)>& step, const ScanOptions& options) {
  Control control = start_scan(carries, sequences, options);
  Region& body = add_region(control);
  const auto items = body.parameters.begin() + std::ssize(carries);
  const Scanned next = step({body.parameters.begin(), items}, {items, body.parameters.end()});
  if (next.carries.size() != carries.size()) {
    throw Error(fmt::format("scan has {} carries, but its body gives {}", carries.size(), next.carries.size()));
  }
  body.results = next.carries;
  body.results.insert(body.results.end(), next.outputs.begin(), next.outputs.end());
  const Tensors all = finish(std::move(control));
  const auto outputs = all.begin() + std::ssize(carries);
  return {{all.begin(), outputs}, {outputs, outputs + std::ssize(next.outputs)}};
}

Tensors while_loop(const Tensors& carries, const std::function<Tensors(const Tensors&)>& step) {
  Control control = start_while_loop(carries);
  Region& body = add_region(control);
  body.results = step(body.parameters);
  return finish(std::move(control));
}

Tensors choose(const TenExpr& selector, const Tensors& operands,
               const std::vector<std::function<Tensors(const Tensors&)>>& branches) {
  Control control = start_choice(selector, operands);
  for (const auto& branch : branches) {
    Region& region = add_region(control);
    region.results = branch(region.parameters);
  }
  return finish(std::move(control));
}

}  // namespace tenloom
