// The entry point of a file that needs nothing else. It does what a Kernel does for code in the process: it checks the
// arguments, and supplies the constants, the scratch memory, the threads and the floating-point mode.

#include <algorithm>
#include <array>
#include <iterator>
#include <ranges>
#include <vector>

#include "codegen/cpp/constants.hpp"
#include "codegen/cpp/entry.hpp"
#include "codegen/cpp/expression.hpp"
#include "codegen/cpp/names.hpp"
#include "codegen/cpp/procedures.hpp"
#include "codegen/cpp/text.hpp"

namespace tenloom::loops::cpp {
namespace {

struct Status {
  std::string_view name;
  std::string_view meaning;
};

/// What a call returns, by position. Callers rely on the numbers.
constexpr auto statuses = std::to_array<Status>({
    {"success", "success"},
    {"unsupported_cpu", "this CPU lacks the instructions that the file was generated for"},
    {"bad_size", "a dimension or an extent is negative, or a size overflows 64 bits"},
    {"unmet_requirement", "the dimensions do not meet a requirement of the function"},
    {"null_pointer", "the pointer to an array that is not empty is null"},
    {"overlap", "an output overlaps another argument"},
    {"out_of_memory", "there is not enough memory for intermediate results"},
    {"out_of_bounds", "an index that was checked as the function ran was out of bounds"},
});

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

class StandaloneEntry {
 public:
  explicit StandaloneEntry(const Program& program)
      : program_(program), signature_(program.signature), symbol_(exported_name(signature_.name)) {
    // The user's names give way to those that the entry point uses.
    for (const char* name :
         {"arguments", "argument", "shared_bytes", "worker_bytes", "bytes", "scratch_cache", "lease", "mode", "Status"})
      names_.take(name);
    for (const Parameter& input : signature_.inputs) add_array(input, "const ");
    for (const Parameter& output : signature_.outputs) add_array(output, "");
    for (const std::string& dimension : signature_.dimensions) {
      dimensions_.push_back(names_.take(dimension));
      parameters_.push_back("int64_t " + dimensions_.back());
    }
  }

  EntryText print(std::string_view function) {
    std::string data;
    std::vector<std::string> arguments = {"&call"};
    auto array = arrays_.begin();
    for (const Buffer& buffer : program_.procedures.back().buffers) {
      if (buffer->storage == Storage::constant) {
        const EmbeddedConstant constant = embed_constant(names_.take("constant_" + buffer->name), *buffer);
        data += constant.definition + "\n";
        arguments.push_back(constant.pointer);
      } else {
        const auto& [parameter, name] = *array++;
        arguments.push_back(
            parameter->type == boolean ? fmt::format("reinterpret_cast<{}>({})", pointer_type(*buffer), name) : name);
      }
    }
    arguments.insert(arguments.end(), dimensions_.begin(), dimensions_.end());
    return {.documentation = documentation(),
            .data = std::move(data),
            .support = checked_call(fmt::format("{}({})", function, fmt::join(arguments, ", "))),
            .exported = exported()};
  }

 private:
  struct NamedArray {
    const Parameter* parameter;
    std::string name;
  };

  void add_array(const Parameter& parameter, std::string_view qualifier) {
    arrays_.push_back({&parameter, names_.take(parameter.name)});
    parameters_.push_back(fmt::format("{}{}* {}", qualifier, type_name({parameter.type}), arrays_.back().name));
  }

  std::string declaration() const {
    return fmt::format("extern \"C\" int {}({})", symbol_, fmt::join(parameters_, ", "));
  }

  std::string documentation() const {
    Writer out(2);
    out.line("{};", declaration());
    out.paste("\nArrays are row-major, and need no more alignment than their elements:\n\n");
    for (const auto& [parameter, name] : arrays_) {
      out.line("{}: {}[{}]", name, name_of(parameter->type),
               fmt::join(parameter->shape | std::views::transform(&Size::text), ", "));
    }
    out.paste(
        "\nAny number of threads may call at once. A call that returns 1 to 6 has written nothing. The results "
        "are:\n\n");
    for (std::size_t code = 0; code < statuses.size(); ++code) out.line("{}  {}", code, statuses[code].meaning);
    out.paste("\nCompile it with g++ or clang++ and -std=c++17 -O2 -pthread.");
    return out.text();
  }

  std::string exported() const {
    std::vector<std::string> arguments;
    std::ranges::transform(arrays_, std::back_inserter(arguments), &NamedArray::name);
    arguments.insert(arguments.end(), dimensions_.begin(), dimensions_.end());
    Writer out;
    if (looks_like_macro(symbol_)) out.line("#undef {}", symbol_);
    out.open(declaration());
    out.line("return {}::checked_call({});", inner_namespace, fmt::join(arguments, ", "));
    out.close();
    return out.text();
  }

  /// The function that makes `call` if its arguments allow.
  std::string checked_call(std::string_view call) const {
    Writer out;
    out.open("struct Status");
    out.line("enum {{ {} }};", fmt::join(statuses | std::views::transform(&Status::name), ", "));
    out.close(";");
    out.paste("\n");
    if (uses_scratch()) out.paste("ScratchCache scratch_cache;\n\n");
    out.open(fmt::format("int checked_call({})", fmt::join(parameters_, ", ")));
    check_cpu(out);
    check_sizes(out);
    check_arrays(out);
    out.paste("\n");
    prepare_call(out);
    out.line("const DefaultFloatMode mode;");
    out.line("{};", call);
    if (!signature_.faults.empty()) out.line("if (call.fault_site.load() >= 0) return Status::out_of_bounds;");
    out.line("return Status::success;");
    out.close();
    return out.text();
  }

  bool uses_scratch() const {
    return spell_size(signature_.shared_scratch, dimensions_).text != "0" ||
           spell_size(signature_.worker_scratch, dimensions_).text != "0";
  }

  void check_cpu(Writer& out) const {
    if (program_.target->features.empty()) return;
    std::vector<std::string> tests;
    for (const auto feature : program_.target->features | std::views::split(',')) {
      tests.push_back(fmt::format("!__builtin_cpu_supports(\"{}\")", std::string_view(feature.begin(), feature.end())));
    }
    out.line("__builtin_cpu_init();");
    out.line("if ({}) return Status::unsupported_cpu;", fmt::join(tests, " || "));
  }

  void check_sizes(Writer& out) const {
    if (!dimensions_.empty()) out.line("if ({} < 0) return Status::bad_size;", fmt::join(dimensions_, " < 0 || "));
    for (const Requirement& requirement : signature_.requirements) {
      std::vector<std::string> failures;
      failures.reserve(requirement.any_of.size());
      for (const Size& size : requirement.any_of) {
        failures.push_back(
            fmt::format("!{}.is_natural()", bracketed(checked(spell_size(size, dimensions_)), Binding::primary)));
      }
      out.comment("Otherwise " + requirement.message);
      out.line("if ({}) return Status::unmet_requirement;",
               failures.empty() ? "true" : fmt::to_string(fmt::join(failures, " && ")));
    }
  }

  void check_arrays(Writer& out) const {
    if (arrays_.empty()) return;
    std::vector<std::string> regions;
    for (const auto& [parameter, name] : arrays_) {
      std::vector<Expression> fields = {{name}};
      for (const Size& extent : parameter->shape) fields.push_back(spell_size(extent, dimensions_));
      regions.push_back(fmt::format("Region({})", listed(fields)));
    }
    out.line("const Region arguments[] = {{{}}};", fmt::join(regions, ", "));
    out.open("for (const Region& argument : arguments)");
    out.line("if (!argument.bytes.valid) return Status::bad_size;");
    out.line("if (argument.is_missing()) return Status::null_pointer;");
    out.close();
    out.line("if (outputs_overlap(arguments, {})) return Status::overlap;", signature_.inputs.size());
  }

  void prepare_call(Writer& out) const {
    out.line("Call call;");
    if (std::ranges::any_of(program_.procedures,
                            [](const Procedure& procedure) { return procedure.share.has_value(); })) {
      out.line("call.launch = launch_on_pool;");
      out.line("call.workers = default_workers();");
    }
    if (!uses_scratch()) return;
    out.line("const CheckedSize shared_bytes = {};", spell_size(signature_.shared_scratch, dimensions_).text);
    out.line("const CheckedSize worker_bytes = {};", spell_size(signature_.worker_scratch, dimensions_).text);
    out.line("const CheckedSize bytes = shared_bytes + worker_bytes * call.workers;");
    out.line("if (!shared_bytes.is_natural() || !worker_bytes.is_natural() || !bytes.valid) return Status::bad_size;");
    out.line("const ScratchLease lease(scratch_cache, bytes.value);");
    out.line("call.scratch = lease.data();");
    out.line("if (call.scratch == nullptr) return Status::out_of_memory;");
  }

  const Program& program_;
  const Signature& signature_;
  std::string symbol_;
  Names names_;
  std::vector<NamedArray> arrays_;  ///< The inputs, then the outputs.
  std::vector<std::string> dimensions_;
  std::vector<std::string> parameters_;  ///< Declarations of both.
};

}  // namespace

EntryText standalone_entry(const Program& program, std::string_view function) {
  return StandaloneEntry(program).print(function);
}

}  // namespace tenloom::loops::cpp
