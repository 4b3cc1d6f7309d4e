#include "codegen/compile.hpp"

#include "codegen/lowering/lower.hpp"
#include "codegen/passes/passes.hpp"
#include "schedules/text.hpp"

namespace tenloom::loops {

Program compile(const tenloom::Program& source, const Target& target, bool is_strict) {
  Lowered lowered = lower(whole_schedule(source, target, is_strict).plan(), target);
  run_passes(lowered.program, lowered.facts);
  lowered.program.definition = outline_text(source);
  return std::move(lowered.program);
}

}  // namespace tenloom::loops
