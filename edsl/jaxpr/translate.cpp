#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "edsl/graph.hpp"
#include "edsl/jaxpr/call.hpp"
#include "runtime/fork_guard.hpp"

namespace tenloom::jaxpr {
namespace {

const Primitives& primitives() {
  const ForkGuard guard;
  static const Primitives all = [] {
    Primitives table;
    for (const auto add : {add_elementwise, add_special_functions, add_incomplete_functions, add_movement,
                           add_reductions, add_products, add_windows, add_indexing, add_control})
      add(table);
    return table;
  }();
  return all;
}

std::string pointer_to(const Jaxpr& jaxpr, std::string_view list, std::size_t position) {
  return fmt::format("{}/jaxpr/{}/{}", jaxpr.pointer, list, position);
}

/// Each primitive that has no translation, with a pointer to its first use.
void find_unsupported(const Jaxpr& jaxpr, std::vector<std::pair<std::string, std::string>>& found,
                      std::set<std::string>& seen) {
  for (const Equation& equation : jaxpr.equations) {
    if (!primitives().contains(equation.primitive) && seen.insert(equation.primitive).second)
      found.emplace_back(equation.primitive, pointer_to(jaxpr, "eqns", &equation - jaxpr.equations.data()));
    for (const auto& [name, body] : equation.bodies) find_unsupported(*body, found, seen);
    for (const auto& [name, branches] : equation.branches) {
      for (const Jaxpr& branch : branches) find_unsupported(branch, found, seen);
    }
  }
}

std::string describe(DType type, const ShapeExpr& shape) {
  return fmt::format("{}{}", name_of(type), to_string(shape));
}
std::string describe(const Type& type) { return describe(type.dtype, shape_of(type)); }
std::string describe(const Variable& variable) {
  return fmt::format("variable {} (count {}{})", variable.name.dump(), variable.count,
                     variable.suffix.empty() ? "" : ", suffix " + variable.suffix);
}

/// The variables of one run of a jaxpr.
class Scope {
 public:
  void bind(const Variable& variable, const Value& value) {
    if (!values_.try_emplace(key_of(variable), value, &variable.type).second)
      throw Error(describe(variable) + " is bound twice");
  }

  const Value& operator[](const Variable& variable) const {
    const auto found = values_.find(key_of(variable));
    if (found == values_.end()) throw Error(describe(variable) + " is not bound");
    const auto& [value, type] = found->second;
    if (*type == variable.type) return value;
    throw Error(
        fmt::format("{} is bound as {}, but used as {}", describe(variable), describe(*type), describe(variable.type)));
  }

 private:
  using Key = std::tuple<std::uint64_t, std::int64_t, std::string_view>;

  static Key key_of(const Variable& variable) {
    return {variable.name.get<std::uint64_t>(), variable.count, variable.suffix};
  }

  std::map<Key, std::pair<Value, const Type*>> values_;
};

class Translator {
 public:
  Translator(Document& document, const std::shared_ptr<const text::Source>& source)
      : document_(document), source_(source), path_(source->path) {}

  Function function() && {
    const Jaxpr& top = document_.top;
    check_primitives();
    graph_.name = path_.stem().empty() ? "jaxpr" : path_.stem().string();
    for (const Variable& input : top.inputs) {
      const std::size_t position = graph_.inputs.size();
      blame(top, "invars", position, [&] {
        graph_.inputs.push_back(placeholder(fmt::format("in{}", position), input.type.dtype, shape_of(input.type)));
      });
    }
    const Json constraints = top.rest.contains("constraints") ? top.rest["constraints"] : Json::array();
    if (!constraints.is_array()) fail_at(source_, "/jaxpr/constraints", "expected a list of sizes");
    for (std::size_t i = 0; i < constraints.size(); ++i) {
      blame(top, "constraints", i, [&] {
        const DimExpr size = read_size(constraints[i]);
        graph_.conditions.push_back({{size.index()}, fmt::format("it was traced for {} >= 0", to_string(size))});
      });
    }
    for (const Atom& output : top.outputs) {
      const auto* variable = std::get_if<Variable>(&output);
      if (variable)
        output_names_.try_emplace({variable->name.get<std::uint64_t>(), variable->count},
                                  fmt::format("out{}", &output - top.outputs.data()));
    }
    graph_.outputs = to_tensors(run(top, {graph_.inputs.begin(), graph_.inputs.end()}));
    return text::Place{source_}.blame([&] { return complete(std::move(graph_)); });
  }

 private:
  void check_primitives() const {
    std::vector<std::pair<std::string, std::string>> found;
    std::set<std::string> names;
    find_unsupported(document_.top, found, names);
    if (found.empty()) return;
    std::string others;
    for (const auto& [name, pointer] : std::span(found).subspan(1))
      others += fmt::format("{}{} is at {}", others.empty() ? "" : "; ", name, pointer);
    fail_at(source_, found[0].second,
            fmt::format("unsupported primitive{} {}", names.size() > 1 ? "s" : "", fmt::join(names, ", ")), others);
  }

  /// Gives an error from `action` the place of an item of one of a jaxpr's lists.
  template <class Action>
  void blame(const Jaxpr& jaxpr, std::string_view list, std::size_t position, const Action& action) const {
    const auto fail = [&](const std::string& message, const std::string& help) {
      fail_at(source_, pointer_to(jaxpr, list, position),
              list == "eqns" ? jaxpr.equations[position].primitive + ": " + message : message, help);
    };
    try {
      action();
    } catch (const SourceError&) {
      throw;
    } catch (const Error& error) {
      fail(error.message(), error.help());
    } catch (const Json::exception& error) {
      fail(fmt::format("a parameter is malformed: {:.160}", error.what()), {});
    } catch (const std::out_of_range&) {
      fail("its parameters do not fit its operands and outputs", {});
    }
  }

  Value constant(const Json& value, const Type& type) {
    if (type.shape.empty() && !value.is_object()) return make_constant(read_scalar(value, type.dtype));
    return make_constant("constant", read_array(value, type, path_.parent_path(), document_));
  }

  Value value_of(const Atom& atom, const Scope& scope) {
    const auto* literal = std::get_if<Literal>(&atom);
    return literal ? constant(literal->value, literal->type) : scope[std::get<Variable>(atom)];
  }

  /// `value` in the declared shape. JAX may spell a symbolic extent another way, and a call then checks that they
  /// agree.
  Value as_declared(const Value& value, const Type& type) {
    const ShapeExpr shape = shape_of(type);
    const ShapeExpr own = shape_of(value);
    if (dtype_of(value) == type.dtype && own == shape) return value;
    const auto may_be_equal = [](const DimExpr& a, const DimExpr& b) {
      return a == b || (!(a - b).as_constant() && variables_of(a.index()) == variables_of(b.index()) &&
                        a.index().depth() + b.index().depth() > 0);
    };
    const std::string message =
        fmt::format("{} is declared, but the value is {}", describe(type), describe(dtype_of(value), own));
    if (dtype_of(value) != type.dtype || !std::ranges::equal(own, shape, may_be_equal)) throw Error(message);
    for (int axis = 0; axis < own.rank(); ++axis) {
      const Index gap = own[axis].index() - shape[axis].index();
      if (gap != 0) graph_.conditions.insert(graph_.conditions.end(), {{{gap}, message}, {{-gap}, message}});
    }
    const auto& tensor = std::get<TenExpr>(value);
    return compute(tensor.name(), shape, {}, tensor);
  }

  /// The function's outputs take their names as they are made, before anything refers to them. That needs the results
  /// of an equation to be tensors of one new node, so that none reads another.
  void name_outputs(Values& results, const Call& call) const {
    const auto* first = results.empty() ? nullptr : std::get_if<TenExpr>(results.data());
    const auto shares_node = [&](const Value& value) {
      return std::holds_alternative<TenExpr>(value) && std::get<TenExpr>(value).node() == first->node();
    };
    if (!first || !(*first)->is_computed() || !std::ranges::all_of(results, shares_node) ||
        std::ranges::any_of(call.operands, shares_node))
      return;
    std::vector<std::string> names = (*first)->names;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Variable& variable = call.equation.outputs[i];
      const auto name = output_names_.find({variable.name.get<std::uint64_t>(), variable.count});
      if (name != output_names_.end()) names[std::get<TenExpr>(results[i]).component()] = name->second;
    }
    if (names == (*first)->names) return;
    const TenExpr node = renamed(*first, names);
    for (Value& result : results) result = TenExpr(node.node(), std::get<TenExpr>(result).component());
  }

  void apply(const Equation& equation, Scope& scope, bool is_top) {
    Call call{equation, {}, run_};
    for (const Atom& input : equation.inputs) call.operands.push_back(value_of(input, scope));
    const Primitive& primitive = primitives().at(equation.primitive);
    if (primitive.operands != Primitive::any && primitive.operands != std::ssize(call.operands))
      throw Error(fmt::format("it takes {} operands, but has {}", primitive.operands, call.operands.size()));
    Values results = primitive.translate(call);
    if (results.size() != equation.outputs.size())
      throw Error(fmt::format("it gives {} outputs, but has {} outvars", results.size(), equation.outputs.size()));
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = as_declared(results[i], equation.outputs[i].type);
    if (is_top) name_outputs(results, call);
    for (std::size_t i = 0; i < results.size(); ++i) scope.bind(equation.outputs[i], results[i]);
  }

  Values run(const Jaxpr& jaxpr, Values inputs) {
    if (inputs.size() != jaxpr.inputs.size())
      throw Error(fmt::format("its jaxpr takes {} inputs, but is given {}", jaxpr.inputs.size(), inputs.size()));
    steps_ += jaxpr.equations.size();
    if (steps_ > most_steps) throw Error(fmt::format("the program passes the limit of {} equations", most_steps));
    Scope scope;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      blame(jaxpr, "invars", i, [&] { scope.bind(jaxpr.inputs[i], as_declared(inputs[i], jaxpr.inputs[i].type)); });
    for (std::size_t i = 0; i < jaxpr.constants.size(); ++i)
      blame(jaxpr, "constvars", i,
            [&] { scope.bind(jaxpr.constants[i], constant(jaxpr.values[i], jaxpr.constants[i].type)); });
    for (std::size_t i = 0; i < jaxpr.equations.size(); ++i)
      blame(jaxpr, "eqns", i, [&] { apply(jaxpr.equations[i], scope, &jaxpr == &document_.top); });
    Values outputs;
    for (const Atom& output : jaxpr.outputs)
      blame(jaxpr, "outvars", outputs.size(), [&] { outputs.push_back(value_of(output, scope)); });
    return outputs;
  }

  /// A loop's condition is written out twice, so loops inside conditions could stand for a vast program.
  static constexpr std::size_t most_steps = 500'000;

  Document& document_;
  const std::shared_ptr<const text::Source>& source_;
  std::filesystem::path path_;
  Graph graph_;
  std::map<std::pair<std::uint64_t, std::int64_t>, std::string> output_names_;
  std::size_t steps_ = 0;
  std::function<Values(const Jaxpr&, Values)> run_ = [this](const Jaxpr& jaxpr, Values inputs) {
    return run(jaxpr, std::move(inputs));
  };
};

}  // namespace

Function translate(Document& document, const std::shared_ptr<const text::Source>& source) {
  return Translator(document, source).function();
}

}  // namespace tenloom::jaxpr
