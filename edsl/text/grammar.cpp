// The grammar, on Boost.Spirit X3. It knows no operator and no primitive by name. Its rules have no attributes: the
// `node` directive builds the tree, so one small type serves for all of it and the parser stays quick to compile.

#include <fmt/format.h>

#include <algorithm>
#include <boost/spirit/home/x3.hpp>

#include "edsl/text/syntax.hpp"

namespace tenloom::text {
namespace {

namespace x3 = boost::spirit::x3;
using Kind = Syntax::Kind;
using Iterator = const char*;

struct State {
  const std::shared_ptr<const Source>& source;
  std::vector<Syntax> finished;  ///< The nodes that have no parent yet.
  int depth = 0;

  [[noreturn]] void fail(Iterator at, const std::string& message, const std::string& help = {}) const {
    Place{source, static_cast<std::size_t>(at - source->text.data())}.fail(message, help);
  }

  [[noreturn]] void fail_expecting(Iterator before, Iterator at, const char* wanted, const char* help) const {
    const std::string_view rest(at, source->text.data() + source->text.size());
    if (rest.empty()) fail(before, fmt::format("expected {}, but the text ends", wanted), help);
    const auto is_ascii = [](char c) { return (c & 0x80) == 0; };
    if (!is_ascii(rest[0])) {
      fail(at, fmt::format("expected {}, but found a character that is not ASCII", wanted),
           "retype it; outside comments and strings, only a name in backquotes may have such characters");
    }
    const auto is_word = [&](char c) { return is_ascii(c) && (std::isalnum(c) != 0 || c == '_'); };
    const std::string_view word(rest.begin(), std::ranges::find_if_not(rest.substr(0, 40), is_word));
    const std::string found = std::isprint(rest[0]) != 0 ? fmt::format("`{}`", word.empty() ? rest.substr(0, 1) : word)
                                                         : fmt::format("the control character {:#04x}", rest[0]);
    fail(at, fmt::format("expected {}, but found {}", wanted, found), help);
  }
};

/// A parser with no attribute that runs `Subject` as `Step` sees fit.
template <class Subject, class Step>
struct Directive : x3::parser<Directive<Subject, Step>> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;

  Subject subject;
  Step step;

  template <class Context, class Rule, class Attribute>
  bool parse(Iterator& first, const Iterator& last, const Context& context, Rule& rule, Attribute& /*unused*/) const {
    const Iterator before = first;
    x3::skip_over(first, last, context);
    if (step(x3::get<State>(context), before, first,
             [&] { return subject.parse(first, last, context, rule, x3::unused); }))
      return true;
    first = before;
    return false;
  }
};

template <class Subject, class Step>
constexpr auto directive(const Subject& subject, Step step) {
  return Directive<typename x3::extension::as_parser<Subject>::value_type, Step>{{}, x3::as_parser(subject), step};
}

/// Makes a node of what `subject` matches, over the nodes that it makes. Unless `always`, one alone stands for itself.
template <class Subject>
constexpr auto node(Kind kind, const Subject& subject, bool always = true) {
  return directive(subject, [=](State& state, Iterator, const Iterator& at, const auto& parse) {
    const Iterator start = at;
    const auto height = std::ssize(state.finished);
    const bool matched = parse();
    if (matched && !always && std::ssize(state.finished) == height + 1) return true;
    std::vector<Syntax> children(std::move_iterator(state.finished.begin() + height),
                                 std::move_iterator(state.finished.end()));
    state.finished.erase(state.finished.begin() + height, state.finished.end());
    if (matched) state.finished.push_back({kind, {start, at}, std::move(children)});
    return matched;
  });
}

template <class Subject>
constexpr auto expect(const Subject& subject, const char* wanted, const char* help = "") {
  return directive(subject, [=](State& state, Iterator before, const Iterator& at, const auto& parse) {
    const Iterator start = at;
    if (!parse()) state.fail_expecting(before, start, wanted, help);
    return true;
  });
}

/// Counts towards the limit on nesting, which keeps every recursion over the tree within the stack.
template <class Subject>
constexpr auto nested(const Subject& subject) {
  return directive(subject, [](State& state, Iterator, const Iterator& at, const auto& parse) {
    if (++state.depth > deepest_nesting) {
      state.fail(at, fmt::format("brackets nest more than {} deep", deepest_nesting),
                 "name some of the parts, with stages or with let");
    }
    const bool matched = parse();
    --state.depth;
    return matched;
  });
}

// ---- Tokens ----

// X3's own character classes assert on bytes above 127.
constexpr auto range(char first, char last) { return x3::standard::char_(first, last); }
const auto any = x3::standard::char_;
const auto digit = range('0', '9');
const auto hex_digit = digit | range('a', 'f') | range('A', 'F');
const auto letter = range('a', 'z') | range('A', 'Z') | '_';
const auto word_end = !(letter | digit);

// A no-break space and a byte-order mark come with pasted text, and cannot be seen.
const auto blank = x3::lit(' ') | range('\t', '\r') | "\xC2\xA0" | "\xEF\xBB\xBF" | ('#' >> *(any - '\n'));

auto keyword(const char* word) { return x3::lexeme[x3::lit(word) >> word_end]; }

auto in_quotes(char quote) {
  const auto escape = '\\' >> expect(x3::lit('\\') | quote | ('x' >> hex_digit >> hex_digit), "an escape",
                                     R"(write \\ for a backslash)");
  return quote >> *(escape | (any - quote - '\n')) >> expect(quote, "a closing quote");
}

const auto plain_name = x3::lexeme[(letter >> *(letter | digit)) | (!x3::lit("``") >> in_quotes('`'))];
const auto name = node(Kind::name, plain_name);
const auto string = node(Kind::string, x3::lexeme[in_quotes('"')]);

const auto fraction = '.' >> !x3::lit('.') >> *digit;
const auto decimal = ((+digit >> -fraction) | ('.' >> +digit)) >>
                     -((x3::lit('e') | 'E') >> -(x3::lit('+') | '-') >> +digit);
const auto number = node(
    Kind::number,
    x3::lexeme[(("0x" >> +hex_digit) | decimal) >>
               expect(word_end, "the end of the number", "a number takes its neighbour's type, and needs no suffix")]);

const auto prefix = node(Kind::symbol, x3::lit('-') | '!' | '~' | '+');
const auto infix =
    node(Kind::symbol, x3::lexeme[x3::lit("&&") | "||" | "<<" | ">>" | "<=" | ">=" | "==" | "!=" |
                                  ('-' >> !x3::lit('>')) | '+' | '*' | '/' | '%' | '&' | '|' | '^' | '<' | '>']);

// ---- Expressions ----

const x3::rule<struct ExpressionTag> expression;
const x3::rule<struct ArgumentsTag> arguments;
const x3::rule<struct ListTag> list;
const x3::rule<struct BindingTag> binding;
const x3::rule<struct StatementTag> statement;

/// Items up to `close`, with commas between them and perhaps after the last.
template <class Item>
auto items(const Item& item, char close, const char* wanted) {
  return nested(*(!x3::lit(close) >> item >> expect(',' | &x3::lit(close), wanted))) >> close;
}

template <class Line>
auto block(const Line& line, const char* wanted) {
  return expect('{', "`{`") >> *((!((keyword("def") | keyword("schedule")) >> plain_name) >> line) | ';') >>
         expect('}', wanted);
}

const auto value = expect(expression, "a value");
const auto operand =
    number | string | node(Kind::applied, name >> -(arguments | list), false) |
    node(Kind::map, list >> -("->" >> nested(value >> -(&x3::lit('{') >> block(statement, "a statement or `}`")))),
         false) |
    ('(' >> nested(value) >> expect(')', "an operator or `)`"));
const auto term = node(Kind::prefixed, *prefix >> operand, false);
const auto expression_def =
    node(Kind::chain,
         term >> *(expect(!x3::lit("**"), "an operator", "a power is written pow(x, y)") >>
                   expect(!x3::lit("//"), "an operator", "`/` floors integers already, and a comment starts with #") >>
                   infix >> expect(term, "a value")),
         false);

const auto binding_def =
    node(Kind::binding, expect(name, "the name of an axis") >>
                            expect(':', "`:` and an extent", "an axis is written i: n") >> value >> -(".." >> value));
const auto option = node(Kind::option, name >> '=' >> value);
const auto argument =
    (&(plain_name >> ':') >> binding) | (&(plain_name >> x3::lexeme['=' >> !x3::lit('=')]) >> option) | value;
const auto arguments_def = node(Kind::group, '(' >> items(argument, ')', "`,` or `)`"));
const auto list_def = node(Kind::list, '[' >> items(value, ']', "`,` or `]`"));

// ---- Definitions and schedules ----

const x3::rule<struct DefinitionTag> definition;
const x3::rule<struct ScheduleTag> schedule;

const auto names = node(Kind::group, name >> *(',' >> expect(name, "a name")));

const auto statement_def =
    node(Kind::requirement, keyword("require") >> arguments) |
    node(Kind::statement, names >> -node(Kind::group, '[' >> items(binding, ']', "`,` or `]`")) >>
                              expect('=', "`=`", "a statement is name = tensor, or name[i: n] = scalar") >> value);

const auto parameter =
    node(Kind::parameter, expect(name, "the name of a parameter") >>
                              expect(':', "`:` and a type", "a parameter is written a: f32[n, 256]") >>
                              -node(Kind::symbol, keyword("strided")) >> expect(name, "a type") >> -list);
const auto output = node(Kind::output, expect(name, "the name of an output") >>
                                           -(keyword("overwrites") >> expect(name, "the name of an input")));
const auto definition_def =
    node(Kind::definition, keyword("def") >> expect(name, "the name of the function") >> expect('(', "`(`") >>
                               node(Kind::group, items(parameter, ')', "`,` or `)`")) >>
                               expect("->", "`->` and the names of the outputs") >> node(Kind::group, output % ',') >>
                               block(statement, "a statement or `}`"));

const auto step =
    node(Kind::step, name >> (&x3::lit('(') | (expect('.', "`.`", "a step is written c.split(i, 8) -> io, ii") >>
                                               expect(name, "a primitive"))) >>
                         expect(arguments, "`(`") >> -("->" >> expect(names, "a name")));
const auto schedule_def =
    node(Kind::schedule, keyword("schedule") >> expect(name, "the name of a function") >> block(step, "a step or `}`"));

const auto file = node(Kind::group, expect(definition, "`def`") >> *(definition | schedule | ';') >>
                                        expect(x3::eoi, "`def` or `schedule`"));

BOOST_SPIRIT_DEFINE(expression, arguments, list, binding, statement, definition, schedule)

}  // namespace

Syntax parse_syntax(const std::shared_ptr<const Source>& source) {
  State state{source};
  Iterator first = source->text.data();
  x3::phrase_parse(first, first + source->text.size(), x3::with<State>(state)[file], blank);
  return std::move(state.finished.back());
}

}  // namespace tenloom::text
