#pragma once

#include <functional>
#include <string>

#include <tenloom/codegen/check.hpp>

#include "codegen/proofs/places.hpp"
#include "codegen/proofs/trace.hpp"

namespace tenloom::proofs {

/// A way in which a property could fail.
struct Violation {
  Set where;
  loops::Buffer buffer;
  Coordinates element;
  /// What happens there, given the element's name: "reads a[3], which nothing has written".
  std::function<std::string(const std::string& element, const Valuation& at)> describe;
};

/// The questions that are asked about one property of a trace, and the answer that they add up to.
class Inquiry {
 public:
  Inquiry(Trace& trace, Property property, const Premises& premises)
      : trace_(trace), places_(trace), premises_(premises), answer_{property} {}

  Trace& trace() { return trace_; }
  Solver& solver() { return trace_.solver(); }
  Theory& theory() { return trace_.theory(); }
  Places& places() { return places_; }

  /// Asks one question, about an access of `buffer` at `step`: whether what `find` returns can happen.
  void rule_out(const Step& step, const loops::Buffer& buffer, const std::function<Violation()>& find);

  /// If it is `unknown`, its sizes are those under which a violation seemed possible.
  const Answer& answer() const { return answer_; }

 private:
  Valuation smallest_point(Set set);
  void record(const Step& step, const Violation& violation, const Set& where);
  void doubt(const std::string& reason);

  Trace& trace_;
  Places places_;
  const Premises& premises_;
  Answer answer_;
  int doubts_ = 0;
};

// In bounds.cpp, conflicts.cpp (the next two), initialisation.cpp and movement.cpp.
void inquire_bounds(Inquiry& inquiry);
void inquire_conflicts(Inquiry& inquiry);
void inquire_inputs(Inquiry& inquiry);
void inquire_initialisation(Inquiry& inquiry);
void inquire_movement(Inquiry& inquiry);

}  // namespace tenloom::proofs
