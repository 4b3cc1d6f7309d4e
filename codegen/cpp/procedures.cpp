#include "codegen/cpp/procedures.hpp"

#include <algorithm>
#include <deque>
#include <iterator>
#include <vector>

#include "codegen/cpp/body.hpp"
#include "codegen/cpp/expression.hpp"
#include "codegen/cpp/text.hpp"

namespace tenloom::loops::cpp {
namespace {

/// A parameter that is not used has its name in a comment, or compilers would warn.
std::string parameter(std::string_view type, std::string_view name, bool used) {
  return used ? fmt::format("{} {}", type, name) : fmt::format("{} /*{}*/", type, name);
}

/// The function `name`. It stays out of line: compilers are slow on a giant function, and allocate its registers badly.
std::string print_function(std::string_view name, const Procedure& procedure, const Program& program,
                           const Names& globals, std::span<const std::string> callees) {
  Scope scope{.names = Names(&globals)};
  std::vector<std::pair<std::string, std::string>> parameters = {{"Call*", "call"}};
  for (const Buffer& buffer : procedure.buffers)
    parameters.emplace_back(pointer_type(*buffer) + (buffer->may_alias ? "" : " __restrict"), scope.declare(buffer));
  std::vector<Var> variables = procedure.variables;
  if (const auto& share = procedure.share) variables.insert(variables.end(), {share->begin, share->end, share->worker});
  for (const Var& var : variables) parameters.emplace_back("int64_t", scope.declare(var));

  const std::string body = print_body(procedure.body, std::move(scope), program, callees);
  const Identifiers used = identifiers_in(body);
  std::vector<std::string> declarations;
  declarations.reserve(parameters.size());
  for (const auto& [type, identifier] : parameters)
    declarations.push_back(parameter(type, identifier, used.contains(identifier)));

  Writer out;
  out.open(fmt::format("[[gnu::noinline]] void {}({})", name, fmt::join(declarations, ", ")));
  out.paste(body);
  if (needs_fence(procedure)) out.line("__atomic_thread_fence(__ATOMIC_SEQ_CST);");
  out.close();
  return out.text();
}

/// The embedded::Call::Task that runs `function`.
std::string print_task(std::string_view name, std::string_view function, const Procedure& procedure) {
  Writer out;
  out.open(fmt::format("void {}({}, int64_t begin, int64_t end, int64_t worker)", name, packed_parameters(procedure)));
  out.line("{};", unpacking_call(function, procedure));
  out.close();
  return out.text();
}

/// The aliases of vector types, and the instruction set's tag, as far as `used` names them.
std::string print_declarations(const Identifiers& used, const Target& target) {
  Writer out;
  for (const DType element : {i8, i16, i32, i64, u8, u16, u32, u64, f32, f64}) {
    for (int lanes = 2; lanes <= target.vector_bytes; lanes *= 2) {
      const std::string alias = type_name({element, lanes});
      if (used.contains(alias)) out.line("using {} = Vector<{}, {}>;", alias, type_name({element}), lanes);
    }
  }
  if (used.contains("isa")) out.line("constexpr {} isa{{}};", isa_name(target));
  return out.text();
}

/// Adds the functions that the entry of `program` reaches to `pieces`, and returns the entry's name.
std::string print_program(const Program& program, Names& globals, std::vector<std::string>& pieces) {
  std::vector<std::string> functions;
  std::vector<std::string> callees;
  for (const Procedure& procedure : program.procedures) {
    functions.push_back(globals.take("compute_" + procedure.name));
    callees.push_back(procedure.share ? globals.take(functions.back() + "_unpack") : functions.back());
  }

  // A procedure calls only earlier ones, so going backwards finds which are reached.
  std::deque<std::string> reached;
  Identifiers used = {callees.back()};
  for (std::size_t index = functions.size(); index-- > 0;) {
    if (!used.contains(callees[index])) continue;
    const Procedure& procedure = program.procedures[index];
    if (procedure.share) reached.push_front(print_task(callees[index], functions[index], procedure));
    reached.push_front(print_function(functions[index], procedure, program, globals, callees));
    used.merge(identifiers_in(reached.front()));
  }
  std::ranges::move(reached, std::back_inserter(pieces));
  return functions.back();
}

}  // namespace

Functions print_procedures(std::span<const Program> programs) {
  Functions result{.target = programs.front().target};
  Names globals;
  std::vector<std::string> pieces;
  for (const Program& program : programs)
    result.entries.push_back(fmt::format("{}::{}", result.target->name, print_program(program, globals, pieces)));
  const std::string code = fmt::to_string(fmt::join(pieces, "\n"));
  const std::string declarations = print_declarations(identifiers_in(code), *result.target);
  result.code = declarations.empty() ? code : declarations + "\n" + code;
  return result;
}

std::string unpacking_call(std::string_view function, const Procedure& procedure,
                           std::span<const std::string> constants) {
  std::vector<std::string> arguments = {"call"};
  for (std::size_t index = 0; index + constants.size() < procedure.buffers.size(); ++index)
    arguments.push_back(fmt::format("static_cast<{}>(buffers[{}])", pointer_type(*procedure.buffers[index]), index));
  arguments.insert(arguments.end(), constants.begin(), constants.end());
  for (std::size_t index = 0; index < procedure.variables.size(); ++index)
    arguments.push_back(fmt::format("variables[{}]", index));
  if (procedure.share) arguments.emplace_back("begin, end, worker");
  return fmt::format("{}({})", function, fmt::join(arguments, ", "));
}

std::string packed_parameters(const Procedure& procedure) {
  return fmt::format("Call* call, {}, {}", parameter("void* const*", "buffers", !procedure.buffers.empty()),
                     parameter("const int64_t*", "variables", !procedure.variables.empty()));
}

std::string pointer_type(const BufferInfo& buffer) {
  const bool read_only = buffer.storage == Storage::input || buffer.storage == Storage::constant;
  return fmt::format("{}{}*", read_only ? "const " : "", type_name({buffer.element}));
}

}  // namespace tenloom::loops::cpp
