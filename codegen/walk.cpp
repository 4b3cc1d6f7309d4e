#include "codegen/walk.hpp"

namespace tenloom::loops {
namespace {

struct Parts {
  const PartVisitor& visitor;

  void operator()(Value& value) const {
    if (visitor.value) visitor.value(value);
  }
  void operator()(Index& index) const {
    if (visitor.index) visitor.index(index);
  }
  void operator()(Access& access) const {
    (*this)(access.indices);
    if (access.mask) (*this)(*access.mask);
    if (visitor.access) visitor.access(access);
  }
  template <class Part>
  void operator()(std::vector<Part>& parts) const {
    for (Part& part : parts) (*this)(part);
  }
  template <class... Kinds>
  void operator()(std::variant<Kinds...>& part) const {
    std::visit(*this, part);
  }
  template <class... Several>
  void all(Several&... parts) const {
    ((*this)(parts), ...);
  }

  void operator()(std::monostate&) const {}
  void operator()(Constant&) const {}
  void operator()(IndexValue& value) const { all(value.index); }
  void operator()(Test& test) const { all(test.index); }
  void operator()(Apply& apply) const { all(apply.operands); }
  void operator()(Load& load) const { all(load.access); }
  void operator()(Pack& pack) const { all(pack.scalars); }
  void operator()(Shuffle& shuffle) const { all(shuffle.sources); }
  void operator()(AnyLane& any) const { all(any.mask); }

  void operator()(Define& define) const { all(define.computation); }
  void operator()(Let& let) const { all(let.value); }
  void operator()(Store& store) const { all(store.access, store.value); }
  void operator()(Fetch& fetch) const { all(fetch.access); }
  void operator()(Allocate& allocate) const { all(allocate.offset); }
  void operator()(For& loop) const { all(loop.range.begin, loop.range.end); }
  void operator()(If& branch) const { all(branch.conditions); }
  void operator()(Leave& leave) const { all(leave.when); }
  void operator()(Fault& fault) const { all(fault.when, fault.index); }
  void operator()(RoutineCall& call) const { all(call.arguments); }
  void operator()(Invoke& invoke) const { all(invoke.arguments, invoke.count); }
};

}  // namespace

void visit_parts(Statement& statement, const PartVisitor& visitor) { std::visit(Parts{visitor}, statement); }
void visit_parts(Computation& computation, const PartVisitor& visitor) { std::visit(Parts{visitor}, computation); }

void for_each_body(Statement& statement, const std::function<void(Body&)>& visit) {
  if (auto* loop = std::get_if<For>(&statement)) visit(loop->body);
  if (auto* branch = std::get_if<If>(&statement)) {
    visit(branch->then);
    visit(branch->otherwise);
  }
}

void for_each_statement(Body& body, const std::function<void(Statement&)>& visit) {
  for (Statement& statement : body) {
    visit(statement);
    for_each_body(statement, [&](Body& inner) { for_each_statement(inner, visit); });
  }
}

void for_each_buffer(Statement& statement, const std::function<void(Buffer&)>& visit) {
  visit_parts(statement, {.access = [&](Access& access) { visit(access.buffer); }});
  if (auto* invoke = std::get_if<Invoke>(&statement)) {
    for (Buffer& buffer : invoke->buffers) visit(buffer);
  }
}

}  // namespace tenloom::loops
