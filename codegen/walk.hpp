#pragma once

// Walks that look at the loop IR, or change it in place.

#include <functional>

#include "codegen/loops.hpp"

namespace tenloom::loops {

/// What to do with each kind of thing that a statement uses. Any may be empty.
struct PartVisitor {
  std::function<void(Value&)> value;
  std::function<void(Index&)> index;
  std::function<void(Access&)> access;  ///< Called after the access's indices and mask.
};

/// Visits what a statement uses, but neither what it defines nor the bodies inside it.
void visit_parts(Statement& statement, const PartVisitor& visitor);
void visit_parts(Computation& computation, const PartVisitor& visitor);

/// Visits the bodies directly inside a statement.
void for_each_body(Statement& statement, const std::function<void(Body&)>& visit);
/// Visits every statement, each before those inside it.
void for_each_statement(Body& body, const std::function<void(Statement&)>& visit);
/// Visits the buffers that a statement reads, writes or passes on.
void for_each_buffer(Statement& statement, const std::function<void(Buffer&)>& visit);

/// A function object with all the call operators of its bases, for `std::visit`.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

/// Calls the one of `cases` that takes what `variant` holds.
template <class Variant, class... Cases>
decltype(auto) match(Variant& variant, Cases... cases) {
  return std::visit(Overloaded{std::move(cases)...}, variant);
}

}  // namespace tenloom::loops
