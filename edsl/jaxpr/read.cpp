#include <fmt/format.h>

#include <algorithm>

#include "edsl/jaxpr/document.hpp"

namespace tenloom::jaxpr {
namespace {

/// Copying and printing JSON recurse, so no plain value may be deeper than the nested lists of an array.
constexpr int deepest_value = max_rank + 4;

/// A value in the file, with the way to it.
struct Node {
  Json& json;
  const Node* parent = nullptr;
  std::variant<std::string_view, std::size_t> step = {};

  std::string pointer() const {
    return parent ? std::visit([&](auto last) { return fmt::format("{}/{}", parent->pointer(), last); }, step) : "";
  }
};

bool is_deeper(const Json& json, int depth) {
  return json.is_structured() &&
         (depth == 0 || std::ranges::any_of(json, [&](const Json& part) { return is_deeper(part, depth - 1); }));
}

bool is_jaxpr(const Json& json) { return json.is_object() && json.contains("jaxpr"); }

class Reader {
 public:
  explicit Reader(const std::shared_ptr<const text::Source>& source) : source_(source) {}

  Jaxpr closed_jaxpr(const Node& node, int depth) const {
    if (depth > deepest_nesting) fail(node, fmt::format("jaxprs nest more than {} deep", deepest_nesting));
    const Node open = field(node, "jaxpr");
    const auto variables = [&](const Node& item) { return variable(item); };
    Jaxpr jaxpr{node.pointer(),
                list(field(open, "invars"), variables),
                list(field(open, "constvars"), variables),
                list(field(node, "consts"), [&](const Node& item) { return plain(item); }),
                list(field(open, "eqns"), [&](const Node& item) { return equation(item, depth); }),
                list(field(open, "outvars"), [&](const Node& item) { return atom(item); }),
                rest_of(open, {"invars", "constvars", "eqns", "outvars"}),
                rest_of(node, {"jaxpr", "consts"})};
    if (jaxpr.values.size() != jaxpr.constants.size()) {
      fail(field(node, "consts"),
           fmt::format("there are {} constvars, but {} consts", jaxpr.constants.size(), jaxpr.values.size()));
    }
    return jaxpr;
  }

 private:
  [[noreturn]] void fail(const Node& node, const std::string& message, const std::string& help = {}) const {
    fail_at(source_, node.pointer(), message, help);
  }

  Node field(const Node& node, std::string_view name) const {
    if (!node.json.is_object())
      fail(node, fmt::format("expected an object with \"{}\", but found {}", name, node.json.type_name()));
    const auto found = node.json.find(name);
    if (found == node.json.end()) fail(node, fmt::format("this object lacks \"{}\"", name));
    return {*found, &node, name};
  }

  template <class Read>
  std::vector<std::invoke_result_t<Read, Node>> list(const Node& node, const Read& read) const {
    if (!node.json.is_array()) fail(node, fmt::format("expected a list, but found {}", node.json.type_name()));
    std::vector<std::invoke_result_t<Read, Node>> items;
    items.reserve(node.json.size());
    for (Json& item : node.json) items.push_back(read(Node{item, &node, items.size()}));
    return items;
  }

  const std::string& text(const Node& node) const {
    if (!node.json.is_string()) fail(node, fmt::format("expected a string, but found {}", node.json.type_name()));
    return node.json.get_ref<const std::string&>();
  }

  const Json& integer(const Node& node) const {
    if (!node.json.is_number_integer()) fail(node, "expected an integer of up to 64 bits");
    return node.json;
  }

  Json plain(const Node& node) const {
    if (is_deeper(node.json, deepest_value))
      fail(node, fmt::format("this value nests more than {} deep", deepest_value));
    return std::move(node.json);
  }

  Json rest_of(const Node& node, std::initializer_list<std::string_view> known) const {
    Json rest;
    for (auto part = node.json.begin(); part != node.json.end(); ++part) {
      if (std::ranges::count(known, part.key()) > 0) continue;
      const Node extra{*part, &node, part.key()};
      if (part.key() == "effects" && !part->empty())
        fail(extra, "a program with effects cannot be compiled", "take out its prints, callbacks and references");
      rest[part.key()] = plain(extra);
    }
    return rest;
  }

  Type type(const Node& node) const {
    const Node name = field(node, "dtype");
    const std::optional<DType> dtype = dtype_named(text(name));
    if (!dtype)
      fail(name, fmt::format("unknown type `{:.40}`", text(name)),
           "the types are bool, i8 to i64, u8 to u64, f16, bf16, f32 and f64");
    const auto extent = [&](const Node& item) -> std::variant<std::int64_t, std::string> {
      if (item.json.is_string()) return text(item);
      if (integer(item).get<std::int64_t>() < 0) fail(item, "an extent must be from 0 to 2^63 - 1");
      return item.json.get<std::int64_t>();
    };
    return {list(field(node, "shape"), extent), *dtype};
  }

  Variable variable(const Node& node) const {
    return {integer(field(node, "name")), integer(field(node, "count")), text(field(node, "suffix")),
            type(field(node, "ty"))};
  }

  Atom atom(const Node& node) const {
    if (!node.json.contains("lit")) return variable(field(node, "var"));
    const Node literal = field(node, "lit");
    return Literal{plain(field(literal, "val")), type(field(literal, "ty"))};
  }

  Equation equation(const Node& node, int depth) const {
    Equation equation{.primitive = text(field(node, "primitive")),
                      .parameters = Json::object(),
                      .inputs = list(field(node, "invars"), [&](const Node& item) { return atom(item); }),
                      .outputs = list(field(node, "outvars"), [&](const Node& item) { return variable(item); }),
                      .rest = rest_of(node, {"primitive", "params", "invars", "outvars"})};
    const Node parameters = field(node, "params");
    if (!parameters.json.is_object())
      fail(parameters, fmt::format("expected an object, but found {}", parameters.json.type_name()));
    const auto inner = [&](const Node& item) { return closed_jaxpr(item, depth + 1); };
    for (auto part = parameters.json.begin(); part != parameters.json.end(); ++part) {
      const Node value{*part, &parameters, part.key()};
      if (is_jaxpr(*part))
        equation.bodies.emplace(part.key(), std::make_shared<const Jaxpr>(inner(value)));
      else if (part->is_array() && !part->empty() && is_jaxpr(part->front()))
        equation.branches.emplace(part.key(), list(value, inner));
      else
        equation.parameters[part.key()] = plain(value);
    }
    return equation;
  }

  const std::shared_ptr<const text::Source>& source_;
};

}  // namespace

Jaxpr read_jaxpr(const std::shared_ptr<const text::Source>& source) {
  Json json;
  // The library would take it for the end.
  if (source->text.find('\0') != std::string::npos) fail_at(source, "", "malformed JSON: it holds a zero byte");
  try {
    json = Json::parse(source->text);
  } catch (const Json::exception& error) {
    // The library's message starts with its own code and place.
    const std::string_view message = error.what();
    const std::size_t dash = message.find(" - ");
    fail_at(source, std::nullopt,
            fmt::format("malformed JSON: {:.160}", dash == std::string_view::npos ? message : message.substr(dash + 3)),
            message.find("invalid literal") == std::string_view::npos
                ? ""
                : R"(numbers that are not finite are "nan", "inf" and "-inf")");
  }
  return Reader(source).closed_jaxpr({json}, 1);
}

}  // namespace tenloom::jaxpr
