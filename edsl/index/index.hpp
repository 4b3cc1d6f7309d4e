#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tenloom/detail/nodes.hpp>

namespace tenloom {

using detail::Index;

/// What an Index is a weighted sum of: a variable, or an operation that is not linear.
class Atom {
 public:
  enum class Kind : std::uint8_t { variable, product, div, mod, min, max };

  Kind kind() const;
  bool is_division() const { return kind() == Kind::div || kind() == Kind::mod; }
  bool is_extreme() const { return kind() == Kind::min || kind() == Kind::max; }
  /// Two for `div` and `mod`, two or more for the rest, none for a variable. A product's are single atoms.
  std::span<const Index> operands() const;
  /// Those of a product; of any other atom, itself alone.
  std::vector<Atom> factors() const;
  /// The name of a variable.
  const std::string& name() const;
  /// Whether this is a named dimension, which is never negative.
  bool is_dimension() const;
  /// Whether a variable other than a named dimension occurs in this.
  bool varies() const;
  /// Rises with the time at which its newest variable was made.
  std::uint64_t age_rank() const;
  /// How deeply atoms nest in this one; 0 for a variable.
  int depth() const;
  std::size_t hash() const;

  /// Atoms sort by their newest variable, and after the atoms they are made of.
  std::strong_ordering operator<=>(const Atom& other) const;
  bool operator==(const Atom& other) const;

  /// The atom as it stands, with no simplification.
  static Atom make(Kind kind, std::vector<Index> operands);

 protected:
  struct Node;
  explicit Atom(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

 private:
  std::shared_ptr<const Node> node_;
};

/// An integer variable. Its name is only for printing, except that named dimensions of one name are one variable.
class Var : public Atom {
 public:
  explicit Var(std::string name);
  /// `atom` must be a variable.
  explicit Var(const Atom& atom) : Atom(atom) {}
  static Var dimension(std::string name);

 private:
  using Atom::Atom;
};

/// An integer expression in normal form: a constant plus scaled atoms. Equal forms are equal values, and the operators
/// below keep the form. Arithmetic is exact; a constant that overflows throws.
class detail::Index {
 public:
  struct Term {
    Atom atom;
    std::int64_t scale;
    auto operator<=>(const Term&) const = default;
  };

  Index(std::int64_t constant = 0) : constant_(constant) {}  // NOLINT(google-explicit-constructor)
  Index(const Atom& atom) : terms_{{atom, 1}} {}             // NOLINT(google-explicit-constructor)

  std::int64_t constant() const { return constant_; }
  /// In the order of their atoms, none with a scale of 0.
  std::span<const Term> terms() const { return terms_; }

  bool is_constant() const { return terms_.empty(); }
  std::optional<std::int64_t> as_constant() const;
  /// The atom, if this is one atom and no more.
  const Atom* as_atom() const;
  /// The scale of `atom` as a term of its own, or 0.
  std::int64_t scale_of(const Atom& atom) const;
  /// Whether a variable other than a named dimension occurs in this.
  bool varies() const;
  int depth() const;
  std::size_t hash() const;

  /// Adds `scale * other`.
  Index& add(const Index& other, std::int64_t scale);
  Index& operator+=(const Index& other) { return add(other, 1); }
  Index& operator-=(const Index& other) { return add(other, -1); }

  /// An order for sorting, not a comparison of values.
  std::strong_ordering operator<=>(const Index& other) const;
  bool operator==(const Index& other) const = default;

 private:
  std::int64_t constant_ = 0;
  std::vector<Term> terms_;
};

Index operator+(Index a, const Index& b);
Index operator-(Index a, const Index& b);
Index operator-(const Index& a);
Index operator*(const Index& a, const Index& b);
/// These floor, and give 0 for a zero divisor.
Index operator/(const Index& a, const Index& b);
Index operator%(const Index& a, const Index& b);
Index ceil_div(const Index& a, const Index& b);
Index min(const Index& a, const Index& b);
Index max(const Index& a, const Index& b);
Index product(std::span<const Index> factors);

/// The operation of an atom of kind `kind`, on other operands.
Index combine(Atom::Kind kind, std::span<const Index> operands);

/// Whether `atom` occurs in `index`, at any depth.
bool mentions(const Index& index, const Atom& atom);
/// Calls `visit` for each occurrence of an atom, at any depth, operands first.
void for_each_atom(const Index& index, const std::function<void(const Atom&)>& visit);
/// The variables of `index`, sorted.
std::vector<Var> variables_of(const Index& index);

/// Replaces the atoms for which `replacement` has a value, outermost first.
Index substitute(const Index& index, const std::function<std::optional<Index>(const Atom&)>& replacement);
Index substitute(const Index& index, const Atom& atom, const Index& replacement);

/// What multiplies `factor` in `index`, counting it as a term of its own and as a factor of products, but no deeper.
Index coefficient_of(const Index& index, const Atom& factor);
/// `s` such that `index` is `s * var` plus something free of `var`, if there is one.
std::optional<Index> stride_of(const Index& index, const Var& var);

/// The offset of `indices` in a row-major array of shape `extents`.
Index row_major_offset(std::span<const Index> indices, std::span<const Index> extents);
/// The same if `strides` is empty. Otherwise it has the stride of each axis but the last.
Index strided_offset(std::span<const Index> indices, std::span<const Index> extents, std::span<const Index> strides);

/// Text such as "16 * jo + min(n, 3) - 1". `name` spells variables; by default each has its own name.
std::string to_string(const Index& index, const std::function<std::string(const Var&)>& name = {});

namespace detail {
// These belong with Index, so that they are found where others of their names are in scope.
using tenloom::max;
using tenloom::min;
using tenloom::to_string;
using tenloom::operator+;
using tenloom::operator-;
using tenloom::operator*;
using tenloom::operator/;
using tenloom::operator%;
}  // namespace detail

/// The integers from `begin` up to but not including `end`.
struct Range {
  Index begin;
  Index end;

  Index extent() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

}  // namespace tenloom

template <>
struct std::hash<tenloom::Atom> {
  std::size_t operator()(const tenloom::Atom& atom) const { return atom.hash(); }
};
template <>
struct std::hash<tenloom::Var> : std::hash<tenloom::Atom> {};
template <>
struct std::hash<tenloom::Index> {
  std::size_t operator()(const tenloom::Index& index) const { return index.hash(); }
};
