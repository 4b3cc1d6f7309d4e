#include "codegen/passes/passes.hpp"
#include "codegen/walk.hpp"

namespace tenloom::loops {

void flatten_accesses(Body& body) {
  const PartVisitor flatten{.access = [](Access& access) {
    if (access.buffer->storage != Storage::variable) access.indices = {offset_of(access)};
  }};
  for_each_statement(body, [&](Statement& statement) { visit_parts(statement, flatten); });
}

}  // namespace tenloom::loops
