#include "codegen/cpp/checked_call.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "codegen/cpp/expression.hpp"
#include "codegen/cpp/source_file.hpp"
#include "runtime/entry_sizes.hpp"

namespace tenloom::loops::cpp {
namespace {

std::string_view checked_function(Size::Kind kind) {
  switch (kind) {
    case Size::Kind::divide: return "checked_divide";
    case Size::Kind::modulo: return "checked_modulo";
    case Size::Kind::min: return "checked_min";
    default: return "checked_max";
  }
}

/// `size` as a CheckedSize. Of what `spell_size` gives, only a lone number or dimension is not one yet.
Expression checked(const Expression& size) {
  return size.binding == Binding::name ? Expression{fmt::format("CheckedSize{{{}}}", size.text)} : size;
}

Expression spell_size(const Size& size, std::span<const std::string> dimensions) {
  std::vector<Expression> stack;
  for (const auto& [kind, value] : size.tokens) {
    if (kind == Size::Kind::constant) {
      stack.push_back({value == INT64_MIN ? "INT64_MIN" : fmt::to_string(value), Binding::name});
    } else if (kind == Size::Kind::dimension) {
      stack.push_back({dimensions[value], Binding::name});
    } else {
      const Expression right = std::move(stack.back());
      stack.pop_back();
      Expression& left = stack.back();
      if (kind == Size::Kind::add || kind == Size::Kind::multiply)
        left = infix(checked(left), kind == Size::Kind::add ? "+" : "*", right);
      else
        left = {fmt::format("{}({}, {})", checked_function(kind), left.text, right.text)};
    }
  }
  return stack.empty() ? Expression{"0", Binding::name} : stack.back();
}

/// Its steps are those of `tenloom_call`, with the sizes spelled out.
class CheckedCall {
 public:
  CheckedCall(const Interface& interface, const Shared& shared)
      : interface_(interface), shared_(shared), names_(&interface.names), request_(names_.take("request")) {}

  std::string print(const std::string& function, std::span<const Variant> variants) {
    Writer out;
    out.open(interface_.twin_head(function));
    start_request(out);
    check_requirements(out, variants);
    check_arrays(out);
    if (shared_.constants->has_file()) {
      out.line("{}.require({}::constants_match(), TENLOOM_BAD_CONSTANTS, {});", request_, inner_namespace,
               string_literal("it was built with a file of constants that is not its own"));
    }
    dispatch(out, variants);
    out.close();
    return out.text();
  }

 private:
  Expression spell(const Size& size) const { return spell_size(size, interface_.sizes); }

  void start_request(Writer& out) {
    std::vector<std::string> sizes;
    for (const std::string& name : size_names(*interface_.signature))
      sizes.push_back(fmt::format("{{{}, {}}}", string_literal(name), interface_.sizes[sizes.size()]));
    const std::string list = sizes.empty() ? "{}" : names_.take("sizes");
    if (!sizes.empty()) out.line("const NamedSize {}[] = {{{}}};", list, fmt::join(sizes, ", "));
    out.line("Request {}({}, {}, {});", request_, interface_.context, string_literal(interface_.signature->name), list);
  }

  /// Each target's code relies on its own requirements, though they hardly ever differ.
  void check_requirements(Writer& out, std::span<const Variant> variants) const {
    std::set<std::string> checked_already;
    for (const Variant& variant : variants) {
      for (const auto& [any_of, message] : variant.program->signature.requirements) {
        std::vector<std::string> tests;
        for (const Size& size : any_of)
          tests.push_back(bracketed(checked(spell(size)), Binding::primary) + ".is_natural()");
        const std::string holds = tests.empty() ? "false" : fmt::to_string(fmt::join(tests, " || "));
        if (checked_already.insert(holds).second)
          out.line("{}.require({}, TENLOOM_UNMET_REQUIREMENT, {});", request_, holds, string_literal(message));
      }
    }
  }

  std::string region_of(const Interface::Argument& array) const {
    const Parameter& parameter = *array.parameter;
    std::vector<Expression> extents;
    for (const Size& extent : parameter.shape) extents.push_back(spell(extent));
    const std::string layout =
        fmt::format("{0}, {1}, sizeof *{1}, {{{2}}}", string_literal(parameter.name), array.name, listed(extents));
    std::string region = array.strides.empty()
                             ? fmt::format("dense_region({})", layout)
                             : fmt::format("strided_region({}, {{{}}})", layout, fmt::join(array.strides, ", "));
    if (!parameter.overwrites) return region;
    return fmt::format("overwriting_region({}, /*input=*/{})", region, *parameter.overwrites);
  }

  /// The regions are made inside the call, since the lists that they refer to last no longer.
  void check_arrays(Writer& out) const {
    out.open(fmt::format("check_regions({}, /*first_output=*/{},", request_, interface_.signature->inputs.size()));
    for (const Interface::Argument& array : interface_.arrays) out.line("{},", region_of(array));
    out.close(");");
  }

  void dispatch(Writer& out, std::span<const Variant> variants) {
    std::vector<std::string_view> targets;
    for (const Variant& variant : variants) {
      const Target& target = *variant.program->target;
      const bool needs_test = !target.features.empty();
      Writer branch(1);
      if (needs_test) branch.open(fmt::format("if ({}())", cpu_test(target)));
      // An architecture's baseline needs no test, but the target after it must not see its names.
      const bool needs_block = !needs_test && &variant != &variants.back();
      if (needs_block) branch.open("");
      run(branch, variant);
      if (needs_test || needs_block) branch.close();
      out.paste(only_where_built(target, shared_.targets, branch.text()));
      targets.push_back(target.name);
    }
    const Target& last = *variants.back().program->target;
    if (last.architecture.empty() || (variants.size() == 1 && last.features.empty())) return;
    out.line("return refuse_cpu({}, \"{}\");", request_, fmt::join(targets, ", "));
  }

  void run(Writer& out, const Variant& variant) {
    const Program& program = *variant.program;
    const Signature& signature = program.signature;
    if (std::ranges::any_of(program.procedures, [](const Procedure& procedure) { return procedure.share.has_value(); }))
      out.line("provide_threads({}{});", request_, shared_.threads == 0 ? "" : fmt::format(", {}", shared_.threads));
    const std::string shared_bytes = spell(signature.shared_scratch).text;
    const std::string worker_bytes = spell(signature.worker_scratch).text;
    if (shared_bytes != "0" || worker_bytes != "0") {
      out.line("const RequestScratch {}({}, /*shared_bytes=*/{}, /*worker_bytes=*/{});", Names(&names_).take("scratch"),
               request_, shared_bytes, worker_bytes);
    }
    std::vector<std::string> faults;
    for (const std::string& fault : signature.faults) faults.push_back(string_literal(fault));
    out.open(fmt::format("return {}.run([&]", request_));
    out.line("{}({});", variant.entry, fmt::join(arguments_for(program), ", "));
    out.close(faults.empty() ? ");" : fmt::format(", {{{}}});", fmt::join(faults, ", ")));
  }

  std::vector<std::string> arguments_for(const Program& program) const {
    std::vector<std::string> arguments = {"&" + request_};
    auto buffer = program.procedures.back().buffers.begin();
    for (const Interface::Argument& array : interface_.arrays) {
      const std::string type = pointer_type(**buffer++);
      arguments.push_back(array.parameter->type == boolean ? fmt::format("reinterpret_cast<{}>({})", type, array.name)
                                                           : array.name);
    }
    std::ranges::move(shared_.constants->pointers_for(program), std::back_inserter(arguments));
    arguments.insert(arguments.end(), interface_.sizes.begin(), interface_.sizes.end());
    return arguments;
  }

  const Interface& interface_;
  const Shared& shared_;
  Names names_;  ///< Those of locals give way to the user's.
  std::string request_;
};

}  // namespace

std::string cpu_test(const Target& target) { return fmt::format("{}::runs_here", target.name); }

std::string print_checked_call(const std::string& function, const Interface& interface,
                               std::span<const Variant> variants, const Shared& shared) {
  return CheckedCall(interface, shared).print(function, variants);
}

}  // namespace tenloom::loops::cpp
