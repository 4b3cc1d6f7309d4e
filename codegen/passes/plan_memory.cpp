// The arena is a shared part followed by one slice for each worker. In each body, buffers whose lifetimes do not
// overlap take turns in a slot; what the bodies inside it allocate comes after its slots.

#include <algorithm>
#include <unordered_map>

#include "codegen/passes/passes.hpp"
#include "codegen/walk.hpp"
#include "edsl/graph.hpp"

namespace tenloom::loops {
namespace {

class MemoryPlanner {
 public:
  MemoryPlanner(Program& program, const Facts& facts) : program_(program), facts_(facts) {}

  void run() {
    const Index shared = plan(program_.procedures.back().body, 0);
    for (Procedure& procedure : program_.procedures) {
      if (!procedure.share) continue;
      for_each_statement(procedure.body, [&](Statement& statement) {
        if (Allocate* allocate = as_scratch(statement)) allocate->offset += shared + slice_ * procedure.share->worker;
      });
    }
    const std::vector<Var>& dimensions = program_.procedures.back().variables;
    program_.signature.shared_scratch = to_size(shared, dimensions);
    program_.signature.worker_scratch = to_size(slice_, dimensions);
  }

 private:
  struct Slot {
    Index bytes;
    std::size_t busy_until;
    std::vector<Allocate*> tenants;
  };

  static Allocate* as_scratch(Statement& statement) {
    auto* allocate = std::get_if<Allocate>(&statement);
    return allocate && allocate->buffer->storage == Storage::scratch ? allocate : nullptr;
  }

  Index larger(const Index& a, const Index& b) const { return facts_.simplify(max(a, b)); }

  /// The position in `body` of the last statement that uses each buffer.
  static std::unordered_map<Buffer, std::size_t> last_uses(Body& body) {
    std::unordered_map<Buffer, std::size_t> last;
    for (std::size_t position = 0; position < body.size(); ++position) {
      const auto note = [&](Statement& statement) {
        for_each_buffer(statement, [&](Buffer& buffer) { last[buffer] = position; });
      };
      note(body[position]);
      for_each_body(body[position], [&](Body& inner) { for_each_statement(inner, note); });
    }
    return last;
  }

  /// Of the free slots, the one nearest in size, where sizes can be compared.
  static Slot* best_fit(std::vector<Slot>& slots, std::size_t position, const Index& bytes) {
    Slot* best = nullptr;
    const auto misfit = [&](const Slot& slot) {
      return std::abs((slot.bytes - bytes).as_constant().value_or(INT64_MAX));
    };
    for (Slot& slot : slots) {
      if (slot.busy_until < position && (!best || misfit(slot) < misfit(*best))) best = &slot;
    }
    return best;
  }

  /// Places the buffers of `body` from `base` on, and returns where they end.
  Index plan(Body& body, Index base) {
    std::vector<Slot> slots;
    std::unordered_map<Buffer, std::size_t> last;
    for (std::size_t position = 0; position < body.size(); ++position) {
      Allocate* allocate = as_scratch(body[position]);
      if (!allocate) continue;
      if (slots.empty()) last = last_uses(body);
      const BufferInfo& buffer = *allocate->buffer;
      const Index bytes =
          ceil_div(product(buffer.extents) * size_of(buffer.element), cache_line_bytes) * cache_line_bytes;
      Slot* slot = best_fit(slots, position, bytes);
      if (!slot) slot = &slots.emplace_back(Slot{bytes});
      slot->bytes = larger(slot->bytes, bytes);
      slot->busy_until = last[allocate->buffer];
      slot->tenants.push_back(allocate);
    }
    for (const Slot& slot : slots) {
      for (Allocate* tenant : slot.tenants) tenant->offset = base;
      base += slot.bytes;
    }

    Index inner_bytes;
    for (Statement& statement : body) {
      const auto plan_inner = [&](Body& inner) { inner_bytes = larger(inner_bytes, plan(inner, base) - base); };
      for_each_body(statement, plan_inner);
      if (const auto* invoke = std::get_if<Invoke>(&statement)) {
        Procedure& callee = program_.procedures[invoke->procedure];
        if (callee.share)
          slice_ = larger(slice_, plan(callee.body, 0));
        else
          plan_inner(callee.body);
      }
    }
    return base + inner_bytes;
  }

  Program& program_;
  const Facts& facts_;
  Index slice_;
};

}  // namespace

void plan_memory(Program& program, const Facts& facts) { MemoryPlanner(program, facts).run(); }

}  // namespace tenloom::loops
