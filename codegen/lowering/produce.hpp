#pragma once

// Lowers the nodes that have loops of their own, and decides where their tensors live.

#include <functional>

#include "codegen/lowering/context.hpp"

namespace tenloom::loops {

/// Computes all of node `id`, straight into the context's destinations where it can. `allocate` brings into being each
/// buffer that must outlast the node's statements.
void produce(Context& context, int id, const std::function<void(const Buffer&)>& allocate);

/// Computes the stages of a region, and leaves each result in its view, if it has one.
void produce_region(Context& context, const Region& region, std::span<const std::optional<View>> views);

/// Copies a tensor of the type and shape of `like`, unless it is already in place.
void copy(Context& context, const View& from, const View& to, const TenExpr& like);

/// A buffer that lives in a region: in the arena, unless it is small enough for registers.
Buffer make_local(const std::string& name, DType type, std::vector<Index> extents);

void lower_control(Context& context, int id);
void lower_scatter(Context& context, int id);

}  // namespace tenloom::loops
