#pragma once

#include "codegen/passes/vector/lanes.hpp"

namespace tenloom::loops {

/// Loads and stores for all the lanes of a step, each in the best form that its offset allows. A mask leaves out the
/// lanes that must not touch memory; those past the loop's end are left out here.
class VectorMemory {
 public:
  VectorMemory(Builder& builder, const Lanes& lanes, const Target& target)
      : builder_(builder), lanes_(lanes), target_(target) {}

  Value load(const Buffer& buffer, const Index& offset, Value mask) const;
  void store(const Buffer& buffer, const Index& offset, Value mask, Value value) const;
  /// Stores a whole vector, with the old value in the lanes that are off, so that an accumulator can stay in a
  /// register.
  void blend(const Access& whole, Value mask, Value value) const;

 private:
  bool is_all_on(Value mask) const;
  bool can_mask(DType type) const;
  bool is_written_out(const Index& offset, Value mask) const;
  Value reversed(Value value) const;
  Value load_strided(const Buffer& buffer, const Index& first, int step, Value on) const;
  void store_first_lanes(const Access& access, Value value) const;
  std::optional<Value> load_near(const Buffer& buffer, const Index& offset) const;
  Access spill(Value vector) const;
  void copy_in_a_loop(const Buffer& buffer, const Index& offset, Value mask, const Access& spilled, bool is_load) const;

  Builder& builder_;
  const Lanes& lanes_;
  const Target& target_;
};

}  // namespace tenloom::loops
