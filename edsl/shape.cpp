#include <tenloom/edsl/shape.hpp>

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

#include "edsl/nodes.hpp"

namespace tenloom {

DimExpr::DimExpr(const Index& index) : index_(std::make_shared<const Index>(index)) {}
DimExpr DimExpr::from_constant(std::int64_t value) { return DimExpr(Index(value)); }
std::optional<std::int64_t> DimExpr::as_constant() const { return index_->as_constant(); }

DimExpr dim(const std::string& name) {
  if (name.empty()) throw Error("a dimension needs a name");
  if (name.find(".stride") != std::string::npos) throw Error(fmt::format("the name {} is kept for a stride", name));
  return DimExpr(Var::dimension(name));
}

DimExpr operator+(const DimExpr& a, const DimExpr& b) { return DimExpr(a.index() + b.index()); }
DimExpr operator-(const DimExpr& a, const DimExpr& b) { return DimExpr(a.index() - b.index()); }
DimExpr operator*(const DimExpr& a, const DimExpr& b) { return DimExpr(a.index() * b.index()); }
DimExpr operator/(const DimExpr& a, const DimExpr& b) { return DimExpr(a.index() / b.index()); }
DimExpr operator%(const DimExpr& a, const DimExpr& b) { return DimExpr(a.index() % b.index()); }
DimExpr min(const DimExpr& a, const DimExpr& b) { return DimExpr(min(a.index(), b.index())); }
DimExpr max(const DimExpr& a, const DimExpr& b) { return DimExpr(max(a.index(), b.index())); }
bool operator==(const DimExpr& a, const DimExpr& b) { return a.index() == b.index(); }
std::string to_string(const DimExpr& size) { return to_string(size.index()); }

const DimExpr& ShapeExpr::operator[](int axis) const {
  if (axis < -rank() || axis >= rank()) throw Error(fmt::format("shape {} has no axis {}", to_string(*this), axis));
  return extents_[axis < 0 ? axis + rank() : axis];
}

ShapeExpr ShapeExpr::slice(int first, int last) const {
  if (first < 0 || last < first || last > rank()) {
    throw Error(fmt::format("shape {} has no axes {}..{}", to_string(*this), first, last));
  }
  return std::vector<DimExpr>(begin() + first, begin() + last);
}

DimExpr ShapeExpr::size() const { return DimExpr(product(extents_of(*this))); }

ShapeExpr operator+(const ShapeExpr& a, const ShapeExpr& b) {
  std::vector<DimExpr> extents(a.begin(), a.end());
  extents.insert(extents.end(), b.begin(), b.end());
  return extents;
}

std::string to_string(const ShapeExpr& shape) {
  std::vector<std::string> extents;
  for (const DimExpr& extent : shape) extents.push_back(to_string(extent));
  return fmt::format("[{}]", fmt::join(extents, ", "));
}

std::vector<Index> extents_of(const ShapeExpr& shape) {
  std::vector<Index> extents;
  for (const DimExpr& extent : shape) extents.push_back(extent.index());
  return extents;
}

}  // namespace tenloom
