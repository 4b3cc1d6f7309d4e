#include "codegen/proofs/trace.hpp"

#include <algorithm>

#include "codegen/lowering/intent.hpp"
#include "codegen/proofs/footprints.hpp"
#include "codegen/walk.hpp"
#include "edsl/overflow.hpp"

namespace tenloom::proofs {

using namespace loops;

namespace {

bool is_leave(const Statement& statement) { return std::holds_alternative<Leave>(statement); }

}  // namespace

const Set& Step::domain() const {
  if (!domain_) domain_ = parent ? parent->domain() & condition : condition;
  return *domain_;
}

bool Step::holds(const Step& other) const { return &other == this || (other.parent && holds(*other.parent)); }

Trace::Trace(const loops::Program& program, const Procedure& procedure, const Premises& premises, bool finds_sources)
    : program_(program), finds_sources_(finds_sources), solver_(premises.budget) {
  for (const auto& [name, value] : premises.sizes) variables_[Var::dimension(name)] = value;
  Set given = solver_.everything();
  for (const std::string& name : program.signature.dimensions)
    given = given & solver_.holds((*this)(Var::dimension(name)));
  for (const SizeCondition& condition : premises.conditions) {
    solver_.start_question();
    std::vector<Index> any_of;
    for (const Index& choice : condition.any_of) any_of.push_back((*this)(choice));
    // The limits on sizes are no help to a proof, and their vast constants slow isl down.
    if (any_of.size() > 1)
      theory_.require(any_of);
    else if (!is_limit(condition))
      given = given & solver_.holds(any_of[0]);
  }
  count_writers(procedure.body);
  Step& root = steps_.emplace_back(Step(given));
  root.stage = procedure.name;
  follow(procedure.body, root);
}

void Trace::count_writers(const Body& body) {
  for (const Statement& statement : body) {
    match(
        statement, [&](const Store& store) { ++writers_[store.access.buffer]; },
        [&](const RoutineCall& call) { ++writers_[std::get<Access>(call.arguments[0]).buffer]; },
        [&](const Invoke& invoke) { count_writers(program_.procedures[invoke.procedure].body); },
        [&](const For& loop) { count_writers(loop.body); },
        [&](const If& branch) {
          count_writers(branch.then);
          count_writers(branch.otherwise);
        },
        [](const auto&) {});
  }
}

Index Trace::operator()(const Index& index) const {
  return substitute(index, [&](const Atom& atom) {
    const auto found = atom.depth() == 0 ? variables_.find(atom) : variables_.end();
    return found == variables_.end() ? std::nullopt : std::optional(found->second);
  });
}

std::vector<Index> Trace::extents_of(const Buffer& buffer) const {
  std::vector<Index> extents;
  for (const Index& extent : buffer->extents) extents.push_back((*this)(extent));
  if (extents.empty()) extents.emplace_back(buffer->lanes);
  return extents;
}

Step& Trace::add(Step& parent, const Set& condition) {
  Step& step = steps_.emplace_back(Step(condition));
  step.parent = &parent;
  step.position = parent.children.size();
  step.stage = parent.stage;
  parent.children.push_back(&step);
  return step;
}

void Trace::follow(std::span<const Statement> body, Step& step) {
  for (auto statement = body.begin(); statement != body.end(); ++statement) {
    solver_.start_question();
    if (is_leave(*statement)) {
      Step& rest = add(step, solver_.holds(last_iterations_.at(&step) - Index(step.loop->var) - 1));
      follow({statement + 1, body.end()}, rest);
      break;
    }
    match(
        *statement, [&](const Let& let) { bind(let); },
        [&](const Allocate& allocate) { add(step, solver_.everything()).allocates = allocate.buffer; },
        [&](const RoutineCall& call) { follow(footprint_of(call), add(step, solver_.everything())); },
        [&](const Invoke& invoke) {
          Step& stage = add(step, solver_.everything());
          stage.stage = program_.procedures[invoke.procedure].name;
          follow(program_.procedures[invoke.procedure].body, stage);
        },
        [](const Fetch&) {}, [](const Fault&) {}, [](const Leave&) {}, [&](const auto& other) { follow(other, step); });
  }
  for (const Step* child : step.children) step.writes.insert(child->writes.begin(), child->writes.end());
}

/// The variable stays one, so that an offset keeps its shape.
void Trace::bind(const Let& let) {
  const Index value = meanings_.number(let.value, 0);
  const Var var(let.var.name());
  theory_.define(var, solver_.equal(var, value));
  variables_[let.var] = var;
}

void Trace::follow(const Define& define, Step& step) {
  Computation computation = define.computation;
  const auto* load = std::get_if<Load>(&define.computation);
  if (!load) visit_parts(computation, {.index = [&](Index& index) { index = (*this)(index); }});
  const Step& place = load ? touch(load->access, define.value.type.lanes, false, step) : step;
  meanings_.define(define.value, std::move(computation), place);
  const auto held = load && !load->access.mask ? contents_.find(load->access.buffer) : contents_.end();
  if (held == contents_.end() || !held->second.scope->holds(step) || define.value.type.lanes > 1) return;
  const Index& lane = place.touch->indices[0];
  if (const std::int64_t fixed = lane.as_constant().value_or(0); fixed >= 0 && fixed < held->second.value.type.lanes)
    meanings_.forward(define.value, held->second.value, lane);
}

void Trace::follow(const Store& store, Step& step) {
  const Buffer& buffer = store.access.buffer;
  Touch& touched = *touch(store.access, store.value.type.lanes, true, step).touch;
  if (store.intent && finds_sources_) {
    Intent intent = *store.intent;
    intent.for_each_index([&](Index& index) { index = (*this)(index); });
    touched.intent = std::make_shared<const Intent>(std::move(intent));
    touched.sources = meanings_.sources(store.value, touched.intent->value.dtype() == boolean);
  }
  const bool is_whole = !store.access.mask && extents_of(buffer) == std::vector<Index>{touched.lanes} &&
                        touched.indices[0] == (touched.lanes > 1 ? lane_ : Index(0));
  if (is_whole && writers_[buffer] == 1) contents_[buffer] = {store.value, &step};
}

Step& Trace::touch(const Access& access, int lanes, bool writes, Step& step) {
  Touch touch{.buffer = access.buffer, .writes = writes, .is_masked = access.mask.has_value(), .lanes = lanes};
  for (const Index& index : access.indices) touch.indices.push_back((*this)(index));
  for (std::size_t axis = 0; axis < access.indices.size() && access.indices.size() > 1; ++axis) {
    if (touch.indices[axis].depth() > 0)
      theory_.hint_quotient(touch.indices[axis], (*this)(access.buffer->extents[axis]));
  }
  if (touch.indices.empty()) touch.indices.emplace_back(0);
  Set condition = access.mask ? meanings_.truth(*access.mask, lane_) : solver_.everything();
  if (lanes > 1) {
    touch.indices.back() += lane_;
    condition = condition & solver_.within(lane_, {0, lanes});
  }
  Step& leaf = add(step, condition);
  if (writes) leaf.writes.insert(access.buffer);
  leaf.touch = std::move(touch);
  touches_.push_back(&leaf);
  return leaf;
}

void Trace::follow(const For& loop, Step& step) {
  Range range{(*this)(loop.range.begin), (*this)(loop.range.end)};
  std::optional<Var> last;
  if (std::ranges::any_of(loop.body, is_leave)) {
    last.emplace("last");
    theory_.define(*last, solver_.holds(*last - range.begin).approximate());
    range.end = min(range.end, *last + Index(1));
  }
  const Var var(loop.var.name());
  variables_[loop.var] = var;
  theory_.hint(var, range.end);
  Step& inside = add(step, solver_.within(var, range));
  inside.loop = {var, loop.kind};
  if (last) last_iterations_.emplace(&inside, *last);
  follow(loop.body, inside);
  if (last && theory_.proves(step.domain(), range.extent() - 1)) keep_last_iteration(inside, range.end - 1);
}

/// If each iteration of a loop stores its number before it can leave, what stays there is the last one's.
void Trace::keep_last_iteration(const Step& loop, const Index& last) {
  for (auto& [buffer, held] : contents_) {
    if (held.scope != &loop || held.value.type != Type{i64} || meanings_.number(held.value, 0) != loop.loop->var)
      continue;
    held = {Value{-++made_values_}, loop.parent};
    meanings_.define(held.value, IndexValue{last}, *loop.parent);
  }
}

void Trace::follow(const If& branch, Step& step) {
  Set holds = solver_.everything();
  Set fails = solver_.nothing();
  for (const Index& old : branch.conditions) {
    const Index condition = (*this)(old);
    for (const Var& var : variables_of(condition)) {
      if (var.varies()) theory_.hint(var, condition + 1);
    }
    holds = holds & solver_.holds(condition);
    fails = fails | solver_.holds(-condition - 1);
  }
  follow(branch.then, add(step, holds));
  if (!branch.otherwise.empty()) follow(branch.otherwise, add(step, fails));
}

}  // namespace tenloom::proofs
