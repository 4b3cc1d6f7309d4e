// What needs two accesses to go wrong: iterations that may run at once touch one element, or an input is read after the
// output that overwrites it has been written.

#include <fmt/format.h>

#include <algorithm>

#include "codegen/proofs/inquiry.hpp"

namespace tenloom::proofs {
namespace {

using loops::Buffer;

/// Where a step touches `element`.
Set touching(Inquiry& inquiry, const Step& step, const Coordinates& element) {
  return inquiry.theory().with_definitions(step.domain() & inquiry.places().is_at(step, element));
}

/// Another run of the same code: the variables from `first` on have twins, but for those of the element.
class Twins {
 public:
  Twins(const Var& first, const Coordinates& element) : first_(first), element_(element) {}

  Index operator()(const Index& index) {
    return substitute(index, [&](const Atom& atom) -> std::optional<Index> {
      const auto is_it = [&](const auto& run) { return run.second == atom; };
      if (atom.age_rank() < first_.age_rank() || std::ranges::any_of(element_, is_it)) return atom;
      if (atom.depth() > 0) return std::nullopt;
      return twins_.try_emplace(atom, atom.name()).first->second;
    });
  }

  Set operator()(Set set) {
    for (const Atom& atom : set.atoms()) {
      const Index twin = (*this)(Index(atom));
      if (twin != atom) set = set.renamed(atom, twin.as_atom() ? *twin.as_atom() : Var("twin"));
    }
    return set;
  }

 private:
  Var first_;
  const Coordinates& element_;
  std::map<Atom, Var> twins_;
};

/// Where one iteration of `loop` touches `element` by `first`, and another by `second`: a later one, unless the loop
/// runs in any order.
Violation in_two_iterations(Inquiry& inquiry, const Step& loop, const Step& first, const Step& second,
                            const Coordinates& element) {
  const Var& var = loop.loop->var;
  Twins twins(var, element);
  const Index other = twins(Index(var));
  const bool is_ordered = loop.loop->kind == LoopKind::serial || loop.loop->kind == LoopKind::unrolled;
  const Set apart =
      inquiry.solver().holds(is_ordered || &first == &second ? other - var - 1 : max(other - var, var - other) - 1);
  const Set again = touching(inquiry, second, element);
  const Set both = touching(inquiry, first, element) & twins(again) & apart;
  // Two iterations may load the very same element of an input.
  const bool has_data =
      std::ranges::any_of(again.atoms(), [&](const Atom& atom) { return inquiry.theory().is_input(atom); });
  return {has_data ? both.approximate() : both, first.touch->buffer, element,
          [=, &second](const std::string& name, const Valuation& at) {
            return fmt::format(
                "writes {}, and {} {} at {} = {}", name, second.touch->writes ? "writes" : "reads",
                second.touch->buffer == first.touch->buffer ? "it" : "that of " + second.touch->buffer->name,
                var.name(), at(other));
          }};
}

/// The accesses inside `step` of buffers from outside it.
void collect_shared(const Step& step, std::vector<Buffer> own, std::vector<const Step*>& touches) {
  if (step.touch && std::ranges::count(own, step.touch->buffer) == 0) touches.push_back(&step);
  for (const Step* child : step.children) {
    if (child->allocates) own.push_back(child->allocates);
    collect_shared(*child, own, touches);
  }
}

void inquire_loops(Inquiry& inquiry, const Step& step) {
  for (const Step* child : step.children) inquire_loops(inquiry, *child);
  if (!step.loop || (step.loop->kind != LoopKind::parallel && step.loop->kind != LoopKind::vector)) return;
  std::vector<const Step*> touches;
  collect_shared(step, {}, touches);
  for (auto first = touches.begin(); first != touches.end(); ++first) {
    const Buffer& buffer = (*first)->touch->buffer;
    for (auto second = touches.begin(); second != touches.end() && (*first)->touch->writes; ++second) {
      if ((*second)->touch->buffer != buffer || ((*second)->touch->writes && second < first)) continue;
      inquiry.rule_out(**first, buffer, [&] {
        return in_two_iterations(inquiry, step, **first, **second, inquiry.places().element(buffer));
      });
    }
  }
}

void inquire_overwriting(Inquiry& inquiry, const Buffer& input, const Buffer& output) {
  const auto element = [&] {
    Coordinates common = inquiry.places().element(output);
    const Coordinates& other = inquiry.places().element(input);
    std::erase_if(common, [&](const auto& run) { return !other.contains(run.first); });
    return common;
  };
  const std::vector<const Step*>& touches = inquiry.trace().touches();
  for (auto write = touches.begin(); write != touches.end(); ++write) {
    if ((*write)->touch->buffer != output || !(*write)->touch->writes) continue;
    for (auto read = touches.begin(); read != touches.end(); ++read) {
      if ((*read)->touch->buffer != input) continue;
      for (const Step* loop = *write; loop; loop = loop->parent) {
        if (!loop->loop || !loop->holds(**read)) continue;
        inquiry.rule_out(**write, input, [&] { return in_two_iterations(inquiry, *loop, **write, **read, element()); });
      }
      if (read < write) continue;
      inquiry.rule_out(**read, input, [&] {
        const Coordinates at = element();
        return Violation{touching(inquiry, **write, at) & touching(inquiry, **read, at), input, at,
                         [&](const std::string& name, const Valuation&) {
                           return fmt::format("reads {}, which {} has overwritten", name, output->name);
                         }};
      });
    }
  }
}

}  // namespace

void inquire_conflicts(Inquiry& inquiry) { inquire_loops(inquiry, inquiry.trace().root()); }

void inquire_inputs(Inquiry& inquiry) {
  for (const Step* step : inquiry.trace().touches()) {
    const Touch& touch = *step->touch;
    const loops::Storage storage = touch.buffer->storage;
    if (!touch.writes || (storage != loops::Storage::input && storage != loops::Storage::constant)) continue;
    inquiry.rule_out(*step, touch.buffer, [&] {
      return Violation{step->domain(), touch.buffer, along_each_axis(touch.indices),
                       [](const std::string& name, const Valuation&) { return "writes " + name; }};
    });
  }
  const Signature& signature = inquiry.trace().program().signature;
  const std::vector<Buffer>& arguments = inquiry.trace().program().procedures.back().buffers;
  for (std::size_t output = 0; output < signature.outputs.size(); ++output) {
    if (const std::optional<int> input = signature.outputs[output].overwrites)
      inquire_overwriting(inquiry, arguments[*input], arguments[signature.inputs.size() + output]);
  }
}

}  // namespace tenloom::proofs
