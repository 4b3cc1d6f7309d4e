#include "codegen/compile.hpp"

#include "codegen/lowering/lower.hpp"
#include "codegen/passes/passes.hpp"
#include "schedules/text.hpp"

namespace tenloom::loops {

Program compile(const tenloom::Program& source, const Target& target) {
  Lowered lowered = lower(source, target);
  run_passes(lowered.program, lowered.facts);
  lowered.program.definition = outline_text(source);
  return std::move(lowered.program);
}

}  // namespace tenloom::loops
