#pragma once

// A jaxpr as its JSON has it. docs/jaxpr.md gives the format.

#include <filesystem>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <tenloom/edsl/function.hpp>
#include <variant>
#include <vector>

#include "edsl/text/source.hpp"

namespace tenloom::jaxpr {

using Json = nlohmann::json;

/// How many jaxprs may be inside one another.
inline constexpr int deepest_nesting = 64;

struct Type {
  std::vector<std::variant<std::int64_t, std::string>> shape;
  DType dtype;

  bool operator==(const Type&) const = default;
};

struct Variable {
  Json name;  ///< An integer, with or without a sign.
  std::int64_t count;
  std::string suffix;
  Type type;
};

struct Literal {
  Json value;
  Type type;
};

using Atom = std::variant<Variable, Literal>;

struct Jaxpr;

struct Equation {
  std::string primitive;
  /// The parameters are of three kinds: plain, one jaxpr, or a list of them.
  Json parameters;
  std::map<std::string, std::shared_ptr<const Jaxpr>> bodies;
  std::map<std::string, std::vector<Jaxpr>> branches;
  std::vector<Atom> inputs;
  std::vector<Variable> outputs;
  Json rest;  ///< Fields that have no bearing on values.
};

/// A closed jaxpr.
struct Jaxpr {
  std::string pointer;  ///< The JSON pointer to it.
  std::vector<Variable> inputs;
  std::vector<Variable> constants;
  std::vector<Json> values;  ///< Of the constants.
  std::vector<Equation> equations;
  std::vector<Atom> outputs;
  Json rest;
  Json outer_rest;  ///< Fields beside "jaxpr".
};

struct Document {
  Jaxpr top;
  std::map<std::string, Array> arrays;       ///< What each `{"npy": name}` stands for.
  std::vector<std::filesystem::path> files;  ///< Those that they were read from.
};

/// Throws an error that shows the value at a JSON pointer; or with none, where the JSON is malformed.
[[noreturn]] void fail_at(const std::shared_ptr<const text::Source>& source, const std::optional<std::string>& pointer,
                          const std::string& message, const std::string& help = {});

/// Checks only the form of the JSON.
Jaxpr read_jaxpr(const std::shared_ptr<const text::Source>& source);
std::string write_jaxpr(const Jaxpr& jaxpr);

/// Checks scopes and types. It adds to the document the arrays that it reads from files.
Function translate(Document& document, const std::shared_ptr<const text::Source>& source);

}  // namespace tenloom::jaxpr

struct tenloom::detail::JaxprDocument : jaxpr::Document {};
