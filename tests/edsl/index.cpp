// Compiled code is only as right as these answers, so each is held against plain evaluation on random expressions.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "edsl/index/bounds.hpp"
#include "edsl/index/facts.hpp"

namespace tenloom {
namespace {

using Kind = Atom::Kind;

constexpr int worlds = 400;
constexpr int cases_per_world = 5;

std::int64_t operate(Kind kind, std::int64_t a, std::int64_t b) {
  if (kind == Kind::product) return a * b;
  if (kind == Kind::min) return std::min(a, b);
  if (kind == Kind::max) return std::max(a, b);
  if (b == 0) return 0;
  const auto quotient = static_cast<std::int64_t>(std::floor(static_cast<double>(a) / static_cast<double>(b)));
  return kind == Kind::div ? quotient : a - quotient * b;
}

/// An expression in normal form, and what the expression as it was written gives at each point of a World.
struct Sample {
  Index index;
  std::vector<std::int64_t> values;
};

/// Two dimensions and three nested loops with random ranges and guards, and some points that they allow.
class World {
 public:
  using Point = std::array<std::int64_t, 5>;

  explicit World(int seed) : engine_(seed), points_(64) {
    for (Point& point : points_) point = {between(0, 6), between(0, 9)};
    for (const char* name : {"i", "j", "k"}) add_loop(name);
    for (auto guards = between(-1, 2); guards > 0; --guards) add_guard();
  }

  const Facts& facts() const { return facts_; }
  std::span<const Sweep> sweeps() const { return sweeps_; }
  std::span<const Point> points() const { return points_; }
  const std::string& description() const { return description_; }

  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(engine_() % (most - least + 1));
  }

  Sample sample(int depth) {
    if (depth == 0) return between(0, 5) == 0 ? constant(between(-6, 9)) : variable();
    const Sample a = sample(depth - 1);
    switch (between(0, 9)) {
      case 0: return join(Kind::product, a, sample(0));
      case 1:
      case 2: return join(Kind::div, a, divisor());
      case 3: return join(Kind::mod, a, divisor());
      case 4: return join(Kind::min, a, sample(depth - 1));
      case 5: return join(Kind::max, a, sample(depth - 1));
      case 6: return split_and_rejoin(a);
      default: {
        const Sample b = sample(static_cast<int>(between(0, depth - 1)));
        const Sample shifted = add(constant(between(-4, 4)), a, scale());
        return add(shifted, b, scale());
      }
    }
  }

  std::int64_t value_at(const Index& index, const Point& point) const {
    std::int64_t total = index.constant();
    for (const auto& [atom, factor] : index.terms()) total += factor * atom_at(atom, point);
    return total;
  }

  std::vector<std::int64_t> values_of(const Index& index) const {
    std::vector<std::int64_t> values;
    for (const Point& point : points_) values.push_back(value_at(index, point));
    return values;
  }

 private:
  std::int64_t atom_at(const Atom& atom, const Point& point) const {
    if (atom.kind() == Kind::variable) return point[std::ranges::find(variables_, atom) - variables_.begin()];
    std::int64_t value = value_at(atom.operands()[0], point);
    for (const Index& operand : atom.operands().subspan(1))
      value = operate(atom.kind(), value, value_at(operand, point));
    return value;
  }

  Sample constant(std::int64_t value) const { return {value, std::vector(points_.size(), value)}; }

  Sample variable() {
    const Atom& chosen = variables_[between(0, std::ssize(variables_) - 1)];
    return {chosen, values_of(chosen)};
  }

  std::int64_t scale() { return std::array{1, 1, 1, -1, -1, 2, -2, 3, 4, 6, 8}[between(0, 10)]; }

  Sample divisor() {
    if (between(0, 3) == 0) return sample(static_cast<int>(between(0, 1)));
    return constant(std::array{2, 2, 3, 4, 4, 6, 8, 12, 1, 0, -1, -3}[between(0, 11)]);
  }

  static Sample add(Sample a, const Sample& b, std::int64_t factor) {
    a.index += b.index * factor;
    for (std::size_t i = 0; i < a.values.size(); ++i) a.values[i] += b.values[i] * factor;
    return a;
  }

  static Sample join(Kind kind, Sample a, const Sample& b) {
    a.index = combine(kind, std::array{a.index, b.index});
    for (std::size_t i = 0; i < a.values.size(); ++i) a.values[i] = operate(kind, a.values[i], b.values[i]);
    return a;
  }

  /// The shapes that splitting and fusing loops give, which chance alone would seldom make.
  Sample split_and_rejoin(const Sample& a) {
    const Sample by = divisor();
    if (between(0, 1) == 0) return add(join(Kind::product, join(Kind::div, a, by), by), join(Kind::mod, a, by), 1);
    const Sample offset = add(join(Kind::product, a, by), variable(), 1);
    return join(between(0, 1) == 0 ? Kind::div : Kind::mod, offset, by);
  }

  void add_loop(const char* name) {
    const Index begin = between(0, 2) == 0 ? sample(static_cast<int>(between(0, 1))).index : 0;
    const Index end = between(0, 2) == 0 ? begin + between(1, 9) : sample(static_cast<int>(between(0, 2))).index;
    std::erase_if(points_, [&](const Point& point) { return value_at(end, point) <= value_at(begin, point); });
    for (Point& point : points_) {
      const std::int64_t first = value_at(begin, point);
      const std::int64_t last = value_at(end, point) - 1;
      point[variables_.size()] = std::array{first, last, between(first, last)}[between(0, 2)];
    }
    const Var var(name);
    variables_.push_back(var);
    sweeps_.push_back({var, {begin, end}});
    facts_.assume(var, {begin, end});
    description_ += fmt::format("{} in {}..{}; ", name, to_string(begin), to_string(end));
  }

  void add_guard() {
    const Index guard = sample(2).index;
    const Index condition = between(0, 1) == 0 ? guard - between(0, 3) : between(0, 9) - guard;
    std::erase_if(points_, [&](const Point& point) { return value_at(condition, point) < 0; });
    facts_.assume(condition);
    description_ += fmt::format("{} >= 0; ", to_string(condition));
  }

  std::mt19937_64 engine_;
  std::vector<Atom> variables_ = {Var::dimension("m"), Var::dimension("n")};
  std::vector<Point> points_;
  std::vector<Sweep> sweeps_;
  Facts facts_;
  std::string description_;
};

void check_forms(const World& world, const Sample& sample) {
  REQUIRE(world.values_of(sample.index) == sample.values);
  const Index simple = world.facts().simplify(sample.index);
  REQUIRE_MESSAGE(world.values_of(simple) == sample.values, "simplified to ", to_string(simple));
  const Index lifted = lift_extremes(sample.index);
  REQUIRE_MESSAGE(world.values_of(lifted) == sample.values, "lifted to ", to_string(lifted));
}

/// The claims that are tried are false by the least amount that the points can show.
void check_facts(const World& world, const Sample& sample) {
  const auto [least, most] = std::ranges::minmax(sample.values);
  const Facts& facts = world.facts();
  REQUIRE(facts.interval(sample.index).least <= least);
  REQUIRE(facts.interval(sample.index).most >= most);
  REQUIRE(facts.greatest(sample.index).value_or(most) >= most);
  REQUIRE_FALSE(facts.proves(sample.index - least - 1));
  REQUIRE_FALSE(facts.refutes(sample.index - most));
}

void check_bounds(World& world, const Sample& sample) {
  const std::span<const Sweep> sweeps = world.sweeps().subspan(world.between(0, 2));
  const Facts none;
  const Facts& facts = world.between(0, 3) == 0 ? none : world.facts();
  for (const bool above : {true, false}) {
    const std::optional<Index> bound = (above ? upper_bound : lower_bound)(sample.index, sweeps, facts);
    if (!bound) continue;
    INFO("from ", sweeps[0].var.name(), " inwards, bounded by ", to_string(*bound));
    REQUIRE(std::ranges::none_of(sweeps, [&](const Sweep& sweep) { return mentions(*bound, sweep.var); }));
    const auto holds = [&](std::int64_t value, std::int64_t limit) { return above ? value <= limit : value >= limit; };
    REQUIRE(std::ranges::equal(sample.values, world.values_of(*bound), holds));
  }
}

void check_solving(World& world, const Sample& sample) {
  const Sweep& sweep = world.sweeps().back();
  const Index condition = sample.index + sweep.var * world.between(-3, 3);
  const std::optional<Range> solved = solve(condition, sweep.var, sweep.range);
  if (!solved) return;
  INFO(to_string(condition), " solved as ", to_string(solved->begin), "..", to_string(solved->end));
  const auto agrees = [&](World::Point point) {
    point.back() += world.between(-1, 1);
    const auto is_in = [&](const Range& range) {
      return point.back() >= world.value_at(range.begin, point) && point.back() < world.value_at(range.end, point);
    };
    return is_in(*solved) == (is_in(sweep.range) && world.value_at(condition, point) >= 0);
  };
  REQUIRE(std::ranges::all_of(world.points(), agrees));
}

}  // namespace

TEST_CASE("index reasoning agrees with evaluation on random expressions") {
  for (int seed = 0; seed < worlds; ++seed) {
    World world(seed);
    for (int count = 0; count < cases_per_world && !world.points().empty(); ++count) {
      const Sample sample = world.sample(static_cast<int>(world.between(1, 3)));
      INFO("seed ", seed, ": ", world.description(), to_string(sample.index));
      check_forms(world, sample);
      check_facts(world, sample);
      check_bounds(world, sample);
      check_solving(world, sample);
    }
  }
}

TEST_CASE("index reasoning settles what tiled loops ask of it") {
  const Var n = Var::dimension("n");
  const Var outer("outer");
  const Var inner("inner");
  const std::array sweeps = {Sweep{outer, {0, ceil_div(n, 8)}}, Sweep{inner, {0, min(8, n - 8 * outer)}}};
  Facts facts;
  for (const Sweep& sweep : sweeps) facts.assume(sweep.var, sweep.range);
  const Index i = 8 * outer + inner;

  CHECK(facts.proves(i));
  CHECK(facts.proves(n - 1 - i));
  CHECK(facts.proves(n - 1));
  CHECK(facts.simplify(i / 8) == Index(outer));
  CHECK(facts.simplify(i % 8) == Index(inner));
  CHECK(facts.simplify(i / 3 * 3 + i % 3) == i);
  CHECK(facts.simplify((outer * n + i) / n) == Index(outer));
  CHECK(facts.greatest(inner) == 7);
  CHECK(lower_bound(i, sweeps, facts) == Index(0));
  CHECK(facts.proves(n - 1 - upper_bound(i, sweeps, facts).value()));
  CHECK(solve(2 * inner - 3, inner, {0, 8}) == Range{2, 8});
}

TEST_CASE("a scope forgets what was assumed in it") {
  const Var i("i");
  Facts facts;
  {
    const Facts::Scope scope(facts);
    facts.assume(i, {0, 4});
    CHECK(facts.proves(3 - i));
  }
  CHECK_FALSE(facts.proves(3 - i));
}

}  // namespace tenloom
