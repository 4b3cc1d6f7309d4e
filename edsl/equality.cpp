// Structural equality. Each function is numbered through one shared table, in which equal structures get one number.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

#include "edsl/control.hpp"
#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"

namespace tenloom {
namespace {

using Table = std::unordered_map<std::string, std::size_t>;

/// A scalar's text; every NaN is alike.
std::string key_of(const Scalar& value) {
  return is_float(value.type) && std::isnan(value.as<double>()) ? "nan" : to_string(value);
}

class Numbering {
 public:
  Numbering(const Graph& graph, Table& table) : graph_(graph), table_(table) {}

  /// A description of each tensor, by its name.
  std::map<std::string, std::string> run() {
    std::map<std::string, std::string> tensors;
    for (const TenExpr& tensor : graph_.tensors) {
      std::string key = to_string(tensor.shape());
      if (const auto* compute = tensor->as<Compute>()) key += numbers_of(compute->bodies, compute->axes);
      if (const auto* input = tensor->as<Placeholder>()) key += input->strided ? " strided" : " input";
      if (const auto* array = tensor->as<Array>()) key += contents_of(*array);
      if (const auto* scatter = tensor->as<Scatter>())
        key += fmt::format(" scatter {} {}", scatter->combine ? info(*scatter->combine).name : "", scatter->drops);
      if (const auto* control = tensor->as<Control>()) key += key_of_control(*control);
      key += names_of(operands_of(*tensor.node()));
      // A scan's old carries are named in the text only if they are read, and then their readers tell.
      for (int component = 0; component + count_old_carries(*tensor.node()) < tensor->types.size(); ++component) {
        tensors[graph_.name_of(TenExpr(tensor.node(), component))] =
            fmt::format("{} {} {}", component, name_of(tensor->types[component]), key);
      }
    }
    return tensors;
  }

 private:
  std::string names_of(std::span<const TenExpr> tensors) const {
    std::string text;
    for (const TenExpr& tensor : tensors) text += " " + reference_to(tensor);
    return text;
  }

  std::string reference_to(const TenExpr& tensor) const {
    return fmt::format("{:?}.{}", graph_.name_of(TenExpr(tensor.node())), tensor.component());
  }

  std::string key_of_control(const Control& control) const {
    std::string key =
        fmt::format(" {} {} {} {}", name_of(control.kind), control.carries, to_string(control.length), control.reverse);
    for (const Region& region : control.regions) key += fmt::format(" ({})", names_of(region.parameters));
    return key;
  }

  static std::string contents_of(const Array& array) {
    std::string bytes(static_cast<const char*>(array.data()), array.bytes());
    if (array.dtype() == boolean) std::ranges::replace_if(bytes, [](char byte) { return byte != 0; }, 1);
    visit_dtype(array.dtype(), [&]<class T>(T) {
      if constexpr (FloatElement<T>) {
        for (std::int64_t i = 0; i < array.size(); ++i) {
          if (std::isnan(array.values<T>()[i])) std::memset(&bytes[i * sizeof(T)], -1, sizeof(T));
        }
      }
    });
    return bytes;
  }

  /// An axis is known by its position among those in scope, under a name that no dimension can have.
  std::string key_of_index(const Index& index, std::span<const Axis> scope) const {
    return to_string(substitute(index, [&](const Atom& atom) -> std::optional<Index> {
      const auto axis =
          std::ranges::find(scope.rbegin(), scope.rend(), atom, [](const Axis& candidate) { return candidate->var; });
      if (axis == scope.rend()) return std::nullopt;
      return Var::dimension(fmt::format(".stride{}", scope.rend() - axis));
    }));
  }

  std::string numbers_of(std::span<const Expr> roots, std::span<const Axis> scope) {
    std::unordered_map<const ExprNode*, std::size_t> numbers;
    const auto list = [&](std::span<const Expr> exprs) {
      std::string text;
      for (const Expr& expr : exprs) text += fmt::format(" {}", numbers.at(expr.node()));
      return text;
    };
    const auto has_parts = [](const Expr& expr) { return !expr->index && !expr->as<node::Reduce>(); };
    for (const Expr& expr : post_order(roots, has_parts)) {
      const std::string key = fmt::format("{} {}{}", name_of(expr.dtype()), key_of_node(expr, scope),
                                          has_parts(expr) ? list(expr->operands) : "");
      numbers[expr.node()] = table_.try_emplace(key, table_.size()).first->second;
    }
    return list(roots);
  }

  std::string key_of_node(const Expr& expr, std::span<const Axis> scope) {
    if (expr->index) return "index " + key_of_index(*expr->index, scope);
    if (const auto* constant = expr->as<node::Constant>()) return "constant " + key_of(constant->value);
    if (const auto* value = expr->as<node::AxisValue>()) return "axis " + key_of_index(value->axis->var, scope);
    if (const auto* size = expr->as<node::SizeValue>()) return "size " + to_string(size->size);
    if (const auto* operation = expr->as<node::Operation>()) return std::string(info(operation->op).name);
    if (const auto* read = expr->as<node::Read>()) return "read " + reference_to(read->tensor);
    if (const auto* component = expr->as<node::Component>()) return fmt::format("component {}:", component->position);
    if (const auto* operand = expr->as<node::Operand>()) return fmt::format("operand {}", operand->position);
    const auto& [axes, reducer] = *expr->as<node::Reduce>();
    std::vector<Axis> inner(scope.begin(), scope.end());
    std::string key = "reduce";
    for (const Axis& axis : axes) {
      inner.push_back(axis);
      key += fmt::format(" {}..{}", to_string(axis->range.begin), to_string(axis->range.end));
    }
    return fmt::format("{};{};{};{}", key, numbers_of(expr->operands, inner), numbers_of(reducer->identities, {}),
                       numbers_of(reducer->combine, {}));
  }

  const Graph& graph_;
  Table& table_;
};

}  // namespace

bool operator==(const Function& a, const Function& b) {
  const Graph& left = a.graph();
  const Graph& right = b.graph();
  const auto same_name = [&](const TenExpr& x, const TenExpr& y) { return left.name_of(x) == right.name_of(y); };
  Table table;
  return left.name == right.name && left.dimensions == right.dimensions && left.overwrites == right.overwrites &&
         std::ranges::equal(left.inputs, right.inputs, same_name) &&
         std::ranges::equal(left.outputs, right.outputs, same_name) &&
         Numbering(left, table).run() == Numbering(right, table).run();
}

}  // namespace tenloom
