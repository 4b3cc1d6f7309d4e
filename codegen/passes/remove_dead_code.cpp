#include <algorithm>
#include <unordered_set>

#include "codegen/passes/passes.hpp"
#include "codegen/walk.hpp"

namespace tenloom::loops {
namespace {

/// Goes backwards, so that every use of a name is seen before its definition.
class DeadCodeRemover {
 public:
  void sweep(Body& body) {
    auto kept = body.rbegin();
    for (auto statement = body.rbegin(); statement != body.rend(); ++statement) {
      for_each_body(*statement, [&](Body& inner) { sweep(inner); });
      if (!is_needed(*statement)) continue;
      visit_parts(*statement, note_uses_);
      if (const auto* invoke = std::get_if<Invoke>(&*statement))
        buffers_.insert(invoke->buffers.begin(), invoke->buffers.end());
      if (kept != statement) *kept = std::move(*statement);
      ++kept;
    }
    body.erase(body.begin(), kept.base());
  }

 private:
  bool is_needed(const Statement& statement) const {
    return match(
        statement, [&](const Define& define) { return values_.contains(define.value.id); },
        [&](const Let& let) { return atoms_.contains(let.var); },
        [&](const Allocate& allocate) { return buffers_.contains(allocate.buffer); },
        [](const For& loop) { return !loop.body.empty(); },
        [](const If& branch) { return !branch.then.empty() || !branch.otherwise.empty(); },
        [](const auto&) { return true; });
  }

  std::unordered_set<int> values_;
  std::unordered_set<Atom> atoms_;
  std::unordered_set<Buffer> buffers_;
  PartVisitor note_uses_{
      .value = [this](Value& value) { values_.insert(value.id); },
      .index = [this](Index& index) { for_each_atom(index, [this](const Atom& atom) { atoms_.insert(atom); }); },
      .access = [this](Access& access) { buffers_.insert(access.buffer); }};
};

}  // namespace

void remove_dead_code(Body& body) { DeadCodeRemover().sweep(body); }

}  // namespace tenloom::loops
