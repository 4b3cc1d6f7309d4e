#include "edsl/text/read.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include <tenloom/runtime/npy.hpp>
#include <tenloom/runtime/safetensors.hpp>

#include "edsl/text/definition.hpp"
#include "edsl/text/operators.hpp"

namespace tenloom::text {
namespace {

using Kind = Syntax::Kind;

/// A call is replaced by its callee's statements, so a short text could stand for a vast program.
constexpr double most_expanded_bytes = 2.0 * largest_text;
constexpr double most_expanded_statements = 500'000;
constexpr int deepest_calls = 32;

class Reader final : public Surroundings {
 public:
  Reader(std::string_view text, const std::filesystem::path& path)
      : source_(make_source(path.string(), text)), folder_(path.parent_path()) {}

  Document run() && {
    const Syntax file = parse_syntax(source_);
    check_expansion(file);
    for (const Syntax& part : file.children) {
      if (part.kind == Kind::definition)
        add_definition(part);
      else
        add_schedule(part);
    }
    for (const auto& [path, array] : arrays_) document_.constant_files.push_back(path);
    return std::move(document_);
  }

  std::vector<std::string> functions() const override {
    std::vector<std::string> names;
    for (const Entry& entry : document_.entries) names.push_back(entry.function.name());
    return names;
  }

  bool has_function(const std::string& name, std::size_t before) const override {
    return find(name) && find(name)->position < before;
  }

  std::vector<TenExpr> call_function(Evaluator& caller, const Syntax& name, std::span<const TenExpr> given,
                                     std::span<const Syntax> written) override {
    const Defined& callee = *find(unquote(name));
    Evaluator evaluator(source_, *this, callee.position);
    return inline_definition(evaluator, *callee.syntax, document_.entries[callee.position].function, caller, name,
                             given, written);
  }

  Array load_array(const std::string& path, const std::optional<std::string>& name) override {
    const std::filesystem::path file = folder_ / path;
    if (!name && file.extension() == ".safetensors")
      throw Error(fmt::format("{} holds many tensors", path),
                  fmt::format("name one, as in constant({}, \"weight\")", quote_string(path)));
    auto arrays = arrays_.find(file);
    if (arrays == arrays_.end())
      arrays = arrays_.emplace(file, name ? load_safetensors(file) : Arrays{{"", load_npy(file)}}).first;
    if (const auto found = arrays->second.find(name.value_or("")); found != arrays->second.end()) return found->second;
    std::vector<std::string> names;
    for (const auto& entry : arrays->second) names.push_back(entry.first);
    throw Error(fmt::format("{} has no tensor named {}", path, name.value_or("")), suggest(name.value_or(""), names));
  }

 private:
  using Arrays = std::map<std::string, Array>;

  struct Defined {
    const Syntax* syntax;
    std::size_t position;
  };

  /// How much a piece of text stands for once its calls are replaced.
  struct Expansion {
    double bytes = 0;
    double statements = 0;
    int calls_deep = 0;
  };

  const Defined* find(const std::string& name) const {
    const auto found = defined_.find(name);
    return found == defined_.end() ? nullptr : &found->second;
  }

  static void add_calls(const Syntax& syntax, const std::unordered_map<std::string, Expansion>& callees,
                        Expansion& total) {
    for (const Syntax& child : syntax.children) add_calls(child, callees, total);
    if (syntax.kind != Kind::applied || syntax[1].kind != Kind::group) return;
    const auto add = [&](const Syntax& name) {
      const auto callee = name.kind == Kind::name ? callees.find(unquote(name)) : callees.end();
      if (callee == callees.end()) return;
      total = {total.bytes + callee->second.bytes, total.statements + callee->second.statements,
               std::max(total.calls_deep, callee->second.calls_deep + 1)};
    };
    add(syntax[0]);
    if (!takes_bodies(unquote(syntax[0]))) return;
    for (const Syntax& argument : syntax[1].children) {
      const Syntax& value = argument.kind == Kind::option ? argument[1] : argument;
      std::ranges::for_each(items_of(value), add);
    }
  }

  void check_expansion(const Syntax& file) const {
    std::unordered_map<std::string, Expansion> callees;
    Expansion all;
    for (const Syntax& part : file.children) {
      if (part.kind != Kind::definition) continue;
      Expansion own{static_cast<double>(part.text.size()), static_cast<double>(part.children.size() - 3)};
      add_calls(part, callees, own);
      all = {all.bytes + own.bytes, all.statements + own.statements};
      const Place place = place_of(source_, part[0]);
      if (own.calls_deep > deepest_calls) place.fail(fmt::format("calls nest more than {} deep", deepest_calls));
      if (all.statements > most_expanded_statements || all.bytes > most_expanded_bytes) {
        place.fail(fmt::format("with its calls written out, the text would pass the limit of {} statements or {} bytes",
                               most_expanded_statements, most_expanded_bytes));
      }
      callees[unquote(part[0])] = own;
    }
  }

  void add_definition(const Syntax& definition) {
    Evaluator evaluator(source_, *this, document_.entries.size());
    const std::string name = unquote(definition[0]);
    if (find(name)) evaluator.fail(definition[0], fmt::format("{} is already defined", name));
    document_.entries.push_back({define_function(evaluator, definition)});
    defined_[name] = {&definition, document_.entries.size() - 1};
  }

  void add_schedule(const Syntax& schedule) {
    Evaluator evaluator(source_, *this, document_.entries.size());
    const std::string name = unquote(schedule[0]);
    if (!find(name))
      evaluator.fail(schedule[0], fmt::format("unknown function `{}`", name),
                     suggest(name, functions(), "a schedule comes after its def"));
    auto& [function, steps] = document_.entries[find(name)->position];
    if (steps) evaluator.fail(schedule[0], fmt::format("{} already has a schedule", name));
    for (const std::string& dimension : function.dimensions()) evaluator.dimensions.emplace(dimension, dim(dimension));
    steps.emplace();
    for (const Syntax& step : std::span(schedule.children).subspan(1)) {
      const std::size_t at = step[1].kind == Kind::name ? 1 : 0;
      Step& read =
          steps->emplace_back(Step{at == 1 ? name_of(step[0]) : Name{"", place_of(source_, step)}, name_of(step[at])});
      for (const Syntax& argument : step[at + 1].children) read.arguments.push_back(read_argument(evaluator, argument));
      if (step.children.size() == at + 2) continue;
      for (const Syntax& result : step[at + 2].children) read.results.push_back(name_of(result));
    }
  }

  Name name_of(const Syntax& name) const { return {unquote(name), place_of(source_, name)}; }

  Step::Argument read_argument(Evaluator& evaluator, const Syntax& argument) const {
    const Place place = place_of(source_, argument);
    if (argument.kind == Kind::name) return {name_of(argument), place};
    if (argument.kind != Kind::map) return {evaluator.integer(argument), place};
    IndexMap map;
    for (const Syntax& name : argument[0].children)
      map.axes.push_back(make_axis(std::string(name.text), {0, Var::dimension("extent")}, false));
    map.results = evaluator.apply_map(argument, std::vector<Expr>(map.axes.begin(), map.axes.end()));
    return {std::move(map), place};
  }

  std::shared_ptr<const Source> source_;
  std::filesystem::path folder_;
  Document document_;
  std::unordered_map<std::string, Defined> defined_;
  std::map<std::filesystem::path, Arrays> arrays_;
};

}  // namespace

Document read(std::string_view text, const std::filesystem::path& path) { return Reader(text, path).run(); }

}  // namespace tenloom::text
