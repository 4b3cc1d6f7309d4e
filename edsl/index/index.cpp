// Atoms, linear arithmetic and traversal. The operations that make new atoms are in nonlinear.cpp.

#include "edsl/index/index.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include <tenloom/runtime/error.hpp>

#include "edsl/hash.hpp"

namespace tenloom {

struct Atom::Node {
  Kind kind;
  std::vector<Index> operands;
  std::string name;
  std::uint64_t newest = 0;  ///< The serial number of the newest variable in the atom. Named dimensions have 0.
  int depth = 0;
  std::size_t hash = 0;
};

namespace {

std::uint64_t next_serial_number() {
  static std::atomic<std::uint64_t> last{0};
  return ++last;
}

std::int64_t multiply_add(std::int64_t a, std::int64_t b, std::int64_t c) {
  std::int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result) || result == INT64_MIN) {
    throw Error(fmt::format("size arithmetic overflows 64 bits: {} * {} + {}", a, b, c));
  }
  return result;
}

}  // namespace

Atom::Kind Atom::kind() const { return node_->kind; }
std::span<const Index> Atom::operands() const { return node_->operands; }
const std::string& Atom::name() const { return node_->name; }
bool Atom::is_dimension() const { return kind() == Kind::variable && !varies(); }
bool Atom::varies() const { return node_->newest != 0; }
std::uint64_t Atom::age_rank() const { return node_->newest; }
int Atom::depth() const { return node_->depth; }
std::size_t Atom::hash() const { return node_->hash; }

std::vector<Atom> Atom::factors() const {
  if (kind() != Kind::product) return {*this};
  std::vector<Atom> atoms;
  for (const Index& operand : operands()) atoms.push_back(*operand.as_atom());
  return atoms;
}

std::strong_ordering Atom::operator<=>(const Atom& other) const {
  const Node& a = *node_;
  const Node& b = *other.node_;
  if (&a == &b) return std::strong_ordering::equal;
  if (a.newest != b.newest) return a.newest <=> b.newest;
  return std::tie(a.depth, a.kind, a.name, a.operands) <=> std::tie(b.depth, b.kind, b.name, b.operands);
}

bool Atom::operator==(const Atom& other) const {
  return node_ == other.node_ || (hash() == other.hash() && std::is_eq(*this <=> other));
}

Atom Atom::make(Kind kind, std::vector<Index> operands) {
  Node node{.kind = kind, .operands = std::move(operands), .hash = static_cast<std::size_t>(kind)};
  for (const Index& operand : node.operands) {
    if (!operand.is_constant()) node.newest = std::max(node.newest, operand.terms().back().atom.node_->newest);
    node.depth = std::max(node.depth, operand.depth() + 1);
    node.hash = mix(node.hash, operand.hash());
  }
  return Atom(std::make_shared<const Node>(std::move(node)));
}

Var::Var(std::string name)
    : Atom([&] {
        const std::uint64_t serial = next_serial_number();
        return std::make_shared<const Node>(
            Node{.kind = Kind::variable, .name = std::move(name), .newest = serial, .hash = mix(0, serial)});
      }()) {}

Var Var::dimension(std::string name) {
  const std::size_t hash = std::hash<std::string>{}(name);
  return Var(std::make_shared<const Node>(Node{.kind = Kind::variable, .name = std::move(name), .hash = hash}));
}

std::optional<std::int64_t> Index::as_constant() const {
  return is_constant() ? std::optional(constant_) : std::nullopt;
}

const Atom* Index::as_atom() const {
  return constant_ == 0 && terms_.size() == 1 && terms_[0].scale == 1 ? &terms_[0].atom : nullptr;
}

std::int64_t Index::scale_of(const Atom& atom) const {
  const auto found = std::ranges::find(terms_, atom, &Term::atom);
  return found == terms_.end() ? 0 : found->scale;
}

bool Index::varies() const { return !terms_.empty() && terms_.back().atom.varies(); }

int Index::depth() const {
  int deepest = 0;
  for (const Term& term : terms_) deepest = std::max(deepest, term.atom.depth());
  return deepest;
}

std::size_t Index::hash() const {
  std::size_t hash = mix(0, constant_);
  for (const Term& term : terms_) hash = mix(mix(hash, term.atom.hash()), term.scale);
  return hash;
}

Index& Index::add(const Index& other, std::int64_t scale) {
  constant_ = multiply_add(other.constant_, scale, constant_);
  if (scale == 0 || other.terms_.empty()) return *this;
  if (&other == this) {
    for (Term& term : terms_) term.scale = multiply_add(term.scale, scale, term.scale);
    if (scale == -1) terms_.clear();
    return *this;
  }
  terms_.reserve(terms_.size() + other.terms_.size());
  auto place = terms_.begin();
  for (const Term& term : other.terms_) {
    while (place != terms_.end() && place->atom < term.atom) ++place;
    if (place == terms_.end() || place->atom != term.atom) {
      place = terms_.insert(place, {term.atom, multiply_add(term.scale, scale, 0)});
    } else {
      place->scale = multiply_add(term.scale, scale, place->scale);
      if (place->scale == 0) place = terms_.erase(place);
    }
  }
  return *this;
}

std::strong_ordering Index::operator<=>(const Index& other) const {
  return std::tie(terms_, constant_) <=> std::tie(other.terms_, other.constant_);
}

Index operator+(Index a, const Index& b) { return std::move(a += b); }
Index operator-(Index a, const Index& b) { return std::move(a -= b); }
Index operator-(const Index& a) { return Index() - a; }

bool mentions(const Index& index, const Atom& atom) {
  return std::ranges::any_of(index.terms(), [&](const Index::Term& term) {
    return term.atom == atom ||
           std::ranges::any_of(term.atom.operands(), [&](const Index& operand) { return mentions(operand, atom); });
  });
}

void for_each_atom(const Index& index, const std::function<void(const Atom&)>& visit) {
  for (const Index::Term& term : index.terms()) {
    for (const Index& operand : term.atom.operands()) for_each_atom(operand, visit);
    visit(term.atom);
  }
}

std::vector<Var> variables_of(const Index& index) {
  std::vector<Var> variables;
  for_each_atom(index, [&](const Atom& atom) {
    if (atom.kind() == Atom::Kind::variable) variables.emplace_back(atom);
  });
  std::ranges::sort(variables);
  variables.erase(std::unique(variables.begin(), variables.end()), variables.end());
  return variables;
}

Index substitute(const Index& index, const std::function<std::optional<Index>(const Atom&)>& replacement) {
  Index result = index.constant();
  for (const auto& [atom, scale] : index.terms()) {
    if (const std::optional<Index> replaced = replacement(atom)) {
      result.add(*replaced, scale);
      continue;
    }
    std::vector<Index> operands;
    for (const Index& operand : atom.operands()) operands.push_back(substitute(operand, replacement));
    result.add(std::ranges::equal(operands, atom.operands()) ? Index(atom) : combine(atom.kind(), operands), scale);
  }
  return result;
}

Index substitute(const Index& index, const Atom& atom, const Index& replacement) {
  return substitute(index,
                    [&](const Atom& found) { return found == atom ? std::optional(replacement) : std::nullopt; });
}

Index coefficient_of(const Index& index, const Atom& factor) {
  Index coefficient;
  for (const auto& [atom, scale] : index.terms()) {
    if (atom == factor) coefficient += scale;
    if (atom.kind() != Atom::Kind::product) continue;
    std::vector<Index> others(atom.operands().begin(), atom.operands().end());
    if (const auto found = std::ranges::find(others, Index(factor)); found != others.end()) {
      others.erase(found);
      coefficient.add(product(others), scale);
    }
  }
  return coefficient;
}

std::optional<Index> stride_of(const Index& index, const Var& var) {
  Index stride = coefficient_of(index, var);
  if (mentions(stride, var) || mentions(index - stride * var, var)) return std::nullopt;
  return stride;
}

Index row_major_offset(std::span<const Index> indices, std::span<const Index> extents) {
  Index offset;
  for (std::size_t axis = 0; axis < indices.size(); ++axis) offset = offset * extents[axis] + indices[axis];
  return offset;
}

Index strided_offset(std::span<const Index> indices, std::span<const Index> extents, std::span<const Index> strides) {
  if (strides.empty()) return row_major_offset(indices, extents);
  Index offset = indices.back();
  for (std::size_t axis = 0; axis < strides.size(); ++axis) offset += indices[axis] * strides[axis];
  return offset;
}

}  // namespace tenloom
