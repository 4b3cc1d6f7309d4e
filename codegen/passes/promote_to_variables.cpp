#include <fmt/format.h>

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "codegen/passes/passes.hpp"
#include "codegen/walk.hpp"

namespace tenloom::loops {
namespace {

/// More variables than this would only be spilled.
constexpr std::size_t most_pieces = 64;
/// So would more than this at one time, and then to the stack whatever its limit.
constexpr std::int64_t most_live_bytes = 16 << 10;

/// The variable for each piece of a buffer, by its offset.
using Pieces = std::map<std::int64_t, Buffer>;
using Candidates = std::unordered_map<Buffer, Pieces>;

/// The access of a load or a store, with its lanes.
std::pair<Access*, int> access_of(Statement& statement) {
  if (auto* store = std::get_if<Store>(&statement)) return {&store->access, store->value.type.lanes};
  auto* define = std::get_if<Define>(&statement);
  auto* load = define ? std::get_if<Load>(&define->computation) : nullptr;
  if (load) return {&load->access, define->value.type.lanes};
  return {nullptr, 0};
}

/// Notes a use, and says whether it is of a whole piece that overlaps no other.
bool add_piece(Pieces& pieces, const Access& access, int lanes) {
  if (access.mask || !access.indices[0].is_constant()) return false;
  const std::int64_t offset = access.indices[0].constant();
  const auto next = pieces.lower_bound(offset);
  if (next != pieces.end() && next->first == offset) return next->second->lanes == lanes;
  if (next != pieces.end() && next->first < offset + lanes) return false;
  if (next != pieces.begin() && std::prev(next)->first + std::prev(next)->second->lanes > offset) return false;
  const std::string name = fmt::format("{}_{}", access.buffer->name, pieces.size());
  pieces.emplace(
      offset,
      make_buffer({.name = name, .element = access.buffer->element, .storage = Storage::variable, .lanes = lanes}));
  return pieces.size() <= most_pieces;
}

std::int64_t bytes_of(const Pieces& pieces) {
  std::int64_t bytes = 0;
  for (const auto& [offset, variable] : pieces) bytes += variable->lanes * size_of(variable->element);
  return bytes;
}

/// Drops each candidate that would start its life while too many others are alive.
void drop_crowded(Body& body, Candidates& candidates) {
  std::unordered_map<Buffer, std::int64_t> uses_left;
  for_each_statement(body, [&](Statement& statement) {
    const Access* access = access_of(statement).first;
    if (access && candidates.contains(access->buffer)) ++uses_left[access->buffer];
  });
  std::unordered_set<Buffer> live;
  std::int64_t live_bytes = 0;
  for_each_statement(body, [&](Statement& statement) {
    const Access* access = access_of(statement).first;
    const auto found = access ? candidates.find(access->buffer) : candidates.end();
    if (found == candidates.end()) return;
    if (live.insert(found->first).second) live_bytes += bytes_of(found->second);
    const bool is_crowded = live_bytes > most_live_bytes;
    if (is_crowded || --uses_left[found->first] == 0) live_bytes -= bytes_of(found->second);
    if (is_crowded) candidates.erase(found);
  });
}

void replace(Body& body, const Candidates& promoted) {
  Body result;
  result.reserve(body.size());
  for (Statement& statement : body) {
    if (const auto* allocate = std::get_if<Allocate>(&statement); allocate && promoted.contains(allocate->buffer)) {
      for (const auto& [offset, variable] : promoted.at(allocate->buffer)) result.emplace_back(Allocate{variable});
      continue;
    }
    if (Access* access = access_of(statement).first; access && promoted.contains(access->buffer)) {
      *access = {promoted.at(access->buffer).at(access->indices[0].constant())};
    }
    for_each_body(statement, [&](Body& inner) { replace(inner, promoted); });
    result.push_back(std::move(statement));
  }
  body = std::move(result);
}

}  // namespace

void promote_to_variables(Body& body) {
  Candidates candidates;
  for_each_statement(body, [&](Statement& statement) {
    if (const auto* allocate = std::get_if<Allocate>(&statement);
        allocate && allocate->buffer->storage == Storage::stack) {
      candidates[allocate->buffer];
    } else if (const auto [access, lanes] = access_of(statement); access) {
      const auto found = candidates.find(access->buffer);
      if (found != candidates.end() && !add_piece(found->second, *access, lanes)) candidates.erase(found);
    } else {
      for_each_buffer(statement, [&](Buffer& buffer) { candidates.erase(buffer); });
    }
  });
  if (candidates.empty()) return;
  drop_crowded(body, candidates);
  replace(body, candidates);
}

}  // namespace tenloom::loops
