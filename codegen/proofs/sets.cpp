#include "codegen/proofs/sets.hpp"

#include <isl/aff.h>
#include <isl/id.h>
#include <isl/options.h>
#include <isl/point.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

#include <algorithm>

// Atoms are isl's parameters, which it matches by identity. Once the budget is spent, its functions free what they were
// given and return null or -1, so a chain of calls needs one check, at its end.

namespace tenloom::proofs {
namespace {

int checked(int result) {
  if (result < 0) throw OutOfBudget();
  return result;
}

Atom atom_at(isl_set* set, int position) {
  isl_id* id = isl_set_get_dim_id(set, isl_dim_param, position);
  const auto* atom = static_cast<const Atom*>(isl_id_get_user(id));
  isl_id_free(id);
  return *atom;
}

int position_of(isl_set* set, const Atom& atom) {
  for (int position = 0; position < isl_set_dim(set, isl_dim_param); ++position) {
    if (atom_at(set, position) == atom) return position;
  }
  return -1;
}

}  // namespace

bool is_opaque(const Atom& atom) {
  return atom.kind() == Atom::Kind::product ||
         (atom.is_division() && atom.operands()[1].as_constant().value_or(0) <= 0);
}

std::int64_t Valuation::operator()(const Index& index) const {
  return substitute(index,
                    [&](const Atom& atom) -> std::optional<Index> {
                      if (const auto found = values.find(atom); found != values.end()) return found->second;
                      return atom.depth() == 0 ? std::optional<Index>(0) : std::nullopt;
                    })
      .constant();
}

/// One index as a function that isl knows.
class Solver::Translation {
 public:
  Translation(Solver& solver, const Index& index) : context_(solver.context_.get()), index_(index) {
    collect(index);
    isl_space* space = isl_space_set_alloc(context_, leaves_.size(), 0);
    for (unsigned position = 0; position < leaves_.size(); ++position)
      space = isl_space_set_dim_id(space, isl_dim_param, position, id_of(solver, leaves_[position]));
    space_.reset(space);
  }

  static isl_id* id_of(Solver& solver, const Atom& atom) {
    return isl_id_alloc(solver.context_.get(), nullptr, &solver.atoms_.try_emplace(atom, atom).first->second);
  }

  isl_pw_aff* function() const { return function(index_); }
  bool is_exact() const { return std::ranges::none_of(leaves_, is_opaque); }

 private:
  static bool is_leaf(const Atom& atom) { return atom.depth() == 0 || is_opaque(atom); }
  isl_val* number(std::int64_t value) const { return isl_val_int_from_si(context_, value); }

  void collect(const Index& index) {
    for (const auto& [atom, scale] : index.terms()) {
      if (!is_leaf(atom))
        std::ranges::for_each(atom.operands(), [&](const Index& operand) { collect(operand); });
      else if (std::ranges::count(leaves_, atom) == 0)
        leaves_.push_back(atom);
    }
  }

  isl_pw_aff* function(const Index& index) const {
    isl_aff* linear = isl_aff_val_on_domain_space(isl_space_copy(space_.get()), number(index.constant()));
    for (const auto& [atom, scale] : index.terms()) {
      if (!is_leaf(atom)) continue;
      const auto position = static_cast<int>(std::ranges::find(leaves_, atom) - leaves_.begin());
      linear = isl_aff_set_coefficient_val(linear, isl_dim_param, position, number(scale));
    }
    isl_pw_aff* sum = isl_pw_aff_from_aff(linear);
    for (const auto& [atom, scale] : index.terms()) {
      if (!is_leaf(atom)) sum = isl_pw_aff_add(sum, isl_pw_aff_scale_val(function(atom), number(scale)));
    }
    return sum;
  }

  isl_pw_aff* function(const Atom& atom) const {
    isl_pw_aff* result = function(atom.operands()[0]);
    if (!atom.is_extreme()) {
      isl_val* divisor = number(atom.operands()[1].constant());
      return atom.kind() == Atom::Kind::mod ? isl_pw_aff_mod_val(result, divisor)
                                            : isl_pw_aff_floor(isl_pw_aff_scale_down_val(result, divisor));
    }
    for (const Index& operand : atom.operands().subspan(1))
      result = (atom.kind() == Atom::Kind::min ? isl_pw_aff_min : isl_pw_aff_max)(result, function(operand));
    return result;
  }

  isl_ctx* context_;
  const Index& index_;
  std::vector<Atom> leaves_;
  std::unique_ptr<isl_space, decltype(&isl_space_free)> space_{nullptr, isl_space_free};
};

Set::Set(Solver& solver, isl_set* set, bool is_exact) : solver_(&solver), set_(set, isl_set_free), is_exact_(is_exact) {
  if (!set) throw OutOfBudget();
  solver.require_no_error();
}

isl_set* Set::copy() const { return isl_set_copy(set_.get()); }

Set Set::operator&(const Set& other) const {
  return {*solver_, isl_set_intersect(copy(), other.copy()), is_exact_ && other.is_exact_};
}
Set Set::operator|(const Set& other) const {
  return {*solver_, isl_set_union(copy(), other.copy()), is_exact_ && other.is_exact_};
}
Set Set::operator-(const Set& other) const {
  return {*solver_, isl_set_subtract(copy(), other.copy()), is_exact_ && other.is_exact_};
}
Set Set::operator!() const { return {*solver_, isl_set_complement(copy()), is_exact_}; }

Set Set::approximate() const { return {*solver_, copy(), false}; }

bool Set::is_empty() const {
  const int answer = checked(isl_set_is_empty(set_.get()));
  solver_->require_no_error();
  return answer != 0;
}

std::vector<Atom> Set::atoms() const {
  std::vector<Atom> atoms;
  for (int position = 0; position < isl_set_dim(set_.get(), isl_dim_param); ++position) {
    if (checked(isl_set_involves_dims(set_.get(), isl_dim_param, position, 1)) != 0)
      atoms.push_back(atom_at(set_.get(), position));
  }
  std::ranges::sort(atoms);
  return atoms;
}

std::vector<Set> Set::cases() const {
  const std::unique_ptr<isl_basic_set_list, decltype(&isl_basic_set_list_free)> list(
      isl_set_get_basic_set_list(set_.get()), isl_basic_set_list_free);
  std::vector<Set> cases;
  for (int i = 0; i < checked(isl_basic_set_list_size(list.get())); ++i)
    cases.push_back({*solver_, isl_set_from_basic_set(isl_basic_set_list_get_at(list.get(), i)), is_exact_});
  return cases;
}

Valuation Set::sample() const {
  const std::unique_ptr<isl_point, decltype(&isl_point_free)> point(isl_set_sample_point(copy()), isl_point_free);
  Valuation valuation;
  for (int position = 0; position < isl_set_dim(set_.get(), isl_dim_param); ++position) {
    const std::unique_ptr<isl_val, decltype(&isl_val_free)> value(
        isl_point_get_coordinate_val(point.get(), isl_dim_param, position), isl_val_free);
    if (!value || std::abs(isl_val_get_d(value.get())) >= 0x1p63) throw OutOfBudget();
    valuation.values[atom_at(set_.get(), position)] = isl_val_get_num_si(value.get());
  }
  return valuation;
}

Set Set::for_some(std::span<const Atom> atoms) const {
  isl_set* set = copy();
  for (const Atom& atom : atoms) {
    if (const int position = position_of(set, atom); position >= 0)
      set = isl_set_project_out(set, isl_dim_param, position, 1);
  }
  return {*solver_, set, is_exact_};
}

Set Set::renamed(const Atom& atom, const Atom& unused) const {
  const int position = position_of(set_.get(), atom);
  if (position < 0) return *this;
  return {*solver_, isl_set_set_dim_id(copy(), isl_dim_param, position, Solver::Translation::id_of(*solver_, unused)),
          is_exact_};
}

Set Set::tidied() const { return {*solver_, isl_set_coalesce(isl_set_compute_divs(copy())), is_exact_}; }

Solver::Solver(std::int64_t budget) : context_(isl_ctx_alloc(), isl_ctx_free) {
  if (!context_) throw std::bad_alloc();
  isl_options_set_on_error(context_.get(), ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(context_.get(), budget);
}

/// No result is trusted after an error, even if isl has carried on.
void Solver::require_no_error() const {
  if (isl_ctx_last_error(context_.get()) != isl_error_none) throw OutOfBudget();
}

void Solver::start_question() {
  isl_ctx_reset_error(context_.get());
  isl_ctx_reset_operations(context_.get());
}

Set Solver::everything() { return {*this, isl_set_universe(isl_space_set_alloc(context_.get(), 0, 0)), true}; }
Set Solver::nothing() { return {*this, isl_set_empty(isl_space_set_alloc(context_.get(), 0, 0)), true}; }

Set Solver::holds(const Index& index) {
  if (const auto known = inequalities_.find(index); known != inequalities_.end()) return known->second;
  const auto terms = index.terms();
  const auto extreme = std::ranges::find_if(terms, &Atom::is_extreme, &Index::Term::atom);
  if (extreme == terms.end()) {
    const Translation translation(*this, index);
    const Set set(*this, isl_pw_aff_nonneg_set(translation.function()), translation.is_exact());
    return inequalities_.emplace(index, set).first->second;
  }
  // isl would split i < min(a, b) by which of the two is less, though it is convex.
  const bool needs_all = (extreme->atom.kind() == Atom::Kind::min) == (extreme->scale > 0);
  Set set = needs_all ? everything() : nothing();
  for (const Index& operand : extreme->atom.operands()) {
    const Set part = holds(Index(index).add(operand - extreme->atom, extreme->scale));
    set = needs_all ? set & part : set | part;
  }
  return inequalities_.emplace(index, set).first->second;
}

Set Solver::holds(std::span<const Index> indices) {
  Set set = everything();
  for (const Index& index : indices) set = set & holds(index);
  return set;
}

Set Solver::equal(const Index& a, const Index& b) {
  const Index gap = a - b;
  const Translation translation(*this, gap);
  return {*this, isl_pw_aff_zero_set(translation.function()), translation.is_exact()};
}

Set Solver::within(const Index& index, const Range& range) {
  return holds(index - range.begin) & holds(range.end - 1 - index);
}

}  // namespace tenloom::proofs
