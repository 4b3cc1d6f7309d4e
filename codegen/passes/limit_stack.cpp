// Lowering puts each small buffer on the stack, but unrolling copies them, and any number of stages can be attached.

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "codegen/passes/passes.hpp"
#include "codegen/walk.hpp"

namespace tenloom::loops {
namespace {

/// For a procedure and those that it invokes.
constexpr std::int64_t most_stack_bytes = 64 << 10;

using Replacements = std::unordered_map<Buffer, Buffer>;

std::int64_t bytes_of(const Buffer& buffer) {
  return (product(buffer->extents).constant() * size_of(buffer->element) + cache_line_bytes - 1) / cache_line_bytes *
         cache_line_bytes;
}

void replace(Procedure& procedure, const Replacements& replacements) {
  const auto replace_one = [&](Buffer& buffer) {
    if (const auto found = replacements.find(buffer); found != replacements.end()) buffer = found->second;
  };
  std::ranges::for_each(procedure.buffers, replace_one);
  for_each_statement(procedure.body, [&](Statement& statement) {
    if (auto* allocate = std::get_if<Allocate>(&statement)) replace_one(allocate->buffer);
    for_each_buffer(statement, replace_one);
  });
}

}  // namespace

void limit_stack(Program& program) {
  Replacements moved;
  std::vector<std::int64_t> depths;
  for (Procedure& procedure : program.procedures) {
    std::int64_t depth = 0;
    std::vector<Buffer> own;
    std::unordered_set<Buffer> seen;
    for_each_statement(procedure.body, [&](Statement& statement) {
      if (const auto* invoke = std::get_if<Invoke>(&statement)) depth = std::max(depth, depths[invoke->procedure]);
      const auto* allocate = std::get_if<Allocate>(&statement);
      if (allocate && allocate->buffer->storage == Storage::stack && seen.insert(allocate->buffer).second)
        own.push_back(allocate->buffer);
    });
    // The smallest gain the most from the stack.
    std::ranges::stable_sort(own, {}, bytes_of);
    for (const Buffer& buffer : own) {
      if (depth + bytes_of(buffer) <= most_stack_bytes) {
        depth += bytes_of(buffer);
        continue;
      }
      BufferInfo in_arena = *buffer;
      in_arena.storage = Storage::scratch;
      moved.emplace(buffer, make_buffer(std::move(in_arena)));
    }
    depths.push_back(depth);
  }
  if (moved.empty()) return;
  for (Procedure& procedure : program.procedures) replace(procedure, moved);
}

}  // namespace tenloom::loops
