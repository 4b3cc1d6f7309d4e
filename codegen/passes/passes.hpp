#pragma once

// The passes over the loop IR, in the order in which they run. Each is in a file of its own name.

#include "codegen/loops.hpp"
#include "codegen/stopwatch.hpp"
#include "edsl/index/facts.hpp"

namespace tenloom::loops {

/// Takes a lowered program to the form that the emitters spell. `known` holds of its named dimensions.
void run_passes(Program& program, const Facts& known, Stopwatch& watch);

/// Whether operations that hardware lacks are written in terms of those that it has. That changes no access.
enum class Arithmetic : std::uint8_t { expanded, kept };

/// The first of those passes, up to `combine_lanes`, after which no pass changes which elements are touched.
void vectorize_stages(Program& program, const Facts& known, Arithmetic arithmetic, Stopwatch& watch);

/// Gives each vector loop as many lanes as a register holds of the widest type in it.
void choose_lanes(Body& body, const Target& target);

/// Writes floor division, saturation and the other operations that hardware lacks in terms of those that it has.
Body expand_operations(const Body& body, const Facts& facts);

/// Splits loops so that their interior has whole vectors and no border tests.
Body peel_loops(const Body& body, const Facts& facts);

/// Gives each access one offset in place of an index for each axis.
void flatten_accesses(Body& body);

/// Replaces unrolled loops by their iterations, and vector loops by operations on vectors.
Body unroll_and_vectorize(const Body& body, const Facts& facts, const Target& target);

/// Turns lane-by-lane accesses that together cover contiguous memory into vector accesses and shuffles.
Body combine_lanes(Body body, const Facts& facts);

/// Writes math functions as polynomials. It runs on vectors, so earlier passes copy one operation and not dozens.
Body expand_math(Body body, const Facts& facts, const Target& target);

/// Marks the whole, unmasked vector stores to a buffer that streams, under a test if that depends on the call.
void mark_streams(Body& body, const Facts& facts);

/// Makes a task of each outermost parallel loop; those further in become serial.
void outline_parallel_loops(Program& program);

/// Lists the buffers, and the variables, that each procedure needs from outside, and passes them.
void pass_buffers(Program& program);
void pass_variables(Program& program);

/// Turns a stack buffer that is only ever used in fixed pieces into one variable for each piece.
void promote_to_variables(Body& body);

/// Moves stack buffers to the arena until those of any chain of procedures fit in 64 KiB.
void limit_stack(Program& program);

/// Places scratch buffers in the arena, where those with separate lifetimes share memory, and records its size.
void plan_memory(Program& program, const Facts& facts);

/// Computes the terms of indices that are not linear as values, each as far out as it can stand.
void hoist_index_terms(Procedure& procedure, Facts facts);

void remove_dead_code(Body& body);

/// Keeps one of each set of procedures that differ only in their names.
void merge_procedures(Program& program);

/// Cuts a long entry into procedures, since LLVM takes more than linear time over one function. Only the JIT runs this.
void split_entry(Program& program);

}  // namespace tenloom::loops
