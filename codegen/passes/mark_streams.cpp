#include "codegen/passes/passes.hpp"
#include "codegen/walk.hpp"

namespace tenloom::loops {

void mark_streams(Body& body, const Facts& facts) {
  for (Statement& statement : body) {
    for_each_body(statement, [&](Body& inner) { mark_streams(inner, facts); });
    const auto* store = std::get_if<Store>(&statement);
    if (!store || !store->access.buffer->streams || store->access.mask ||
        store->value.type.lanes * size_of(store->value.type.element) < 16)
      continue;
    std::vector<Index> conditions = *store->access.buffer->streams;
    if (std::ranges::any_of(conditions, [&](const Index& condition) { return facts.refutes(condition); })) continue;
    std::erase_if(conditions, [&](const Index& condition) { return facts.proves(condition); });
    const Store streaming{store->access, store->value, true};
    statement = conditions.empty() ? Statement(streaming) : If{conditions, {streaming}, {*store}};
  }
}

}  // namespace tenloom::loops
