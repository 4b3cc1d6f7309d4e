// A strided vector access is first done lane by lane. Where neighbouring ones together cover contiguous memory, as in a
// transposition or an interleaving, this pass moves whole vectors instead and rearranges them in registers.

#include <algorithm>
#include <climits>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "codegen/passes/passes.hpp"
#include "codegen/rewriter.hpp"
#include "codegen/walk.hpp"

namespace tenloom::loops {
namespace {

/// So many neighbours are worth a masked load.
constexpr int shortest_load = 4;

struct Lane {
  Value vector;
  int lane;
};

/// Column `column` of the square matrix with these rows. The other columns share its steps, which the Builder reuses.
Value column_of(Builder& builder, std::vector<Value> rows, int column) {
  const auto width = static_cast<int>(rows.size());
  for (int block = width / 2; block > 0; block /= 2) {
    std::vector<int> picks(width);
    for (int lane = 0; lane < width; ++lane)
      picks[lane] = ((lane & block) != 0 ? width : 0) + (lane & ~block) + (column & block);
    for (int row = 0; row < block; ++row) rows[row] = builder.shuffle({rows[row], rows[row + block]}, picks);
  }
  return rows[0];
}

Value gather(Builder& builder, const std::vector<Lane>& lanes) {
  const auto width = static_cast<int>(lanes.size());
  std::vector<Value> sources;
  for (const Lane& wanted : lanes) {
    if (std::ranges::count(sources, wanted.vector) == 0) sources.push_back(wanted.vector);
  }
  if (2 * std::ssize(sources) > width && std::ranges::count(lanes, lanes[0].lane, &Lane::lane) == width) {
    std::vector<Value> rows;
    for (const Lane& wanted : lanes) rows.push_back(wanted.vector);
    return column_of(builder, std::move(rows), lanes[0].lane);
  }
  Value result = sources[0];
  for (std::size_t next = std::min<std::size_t>(1, sources.size() - 1); next < sources.size(); ++next) {
    std::vector<int> picks;
    for (const auto& [vector, lane] : lanes) {
      const auto own = static_cast<int>(picks.size());
      picks.push_back(next <= 1 && vector == sources[0] ? lane : vector == sources[next] ? width + lane : own);
    }
    result = builder.shuffle({result, sources[next]}, std::move(picks));
  }
  return result;
}

Value first_lanes(Builder& builder, int count, int width) {
  std::vector<Value> lanes(width, builder.constant({boolean}, false));
  std::fill_n(lanes.begin(), count, builder.constant({boolean}, true));
  return builder.pack(std::move(lanes));
}

/// Scalar accesses of one buffer for vectors of one width, whose offsets differ only by constants.
template <class Item>
class Neighbours {
 public:
  void add(const Access& access, int width, Item item) {
    const Index& offset = access.indices[0];
    groups_[{access.buffer, offset - offset.constant(), width}].emplace(offset.constant(), item);
  }

  /// Calls `visit` with each vector's worth at consecutive offsets, and with what is left over if it is `enough`.
  void for_each_run(const std::function<void(const std::vector<Item>&, int width)>& visit, int enough) const {
    for (const auto& [key, items] : groups_) {
      const int width = std::get<int>(key);
      const bool can_mask = size_of(std::get<Buffer>(key)->element) >= 4;
      std::vector<Item> run;
      for (const auto& [offset, item] : items) {
        run.push_back(item);
        if (std::ssize(run) < width && items.contains(offset + 1)) continue;
        if (std::ssize(run) == width || (can_mask && std::ssize(run) >= enough)) visit(run, width);
        run.clear();
      }
    }
  }

 private:
  std::map<std::tuple<Buffer, Index, int>, std::map<std::int64_t, Item>> groups_;
};

class Combiner {
 public:
  /// Looks in each stretch of statements that has no loop, branch or call.
  void survey(const Body& body) {
    auto start = body.begin();
    for (auto statement = body.begin(); statement != body.end(); ++statement) {
      if (const auto* define = std::get_if<Define>(&*statement)) defines_[define->value.id] = define;
      if (const auto* loop = std::get_if<For>(&*statement)) survey(loop->body);
      if (const auto* branch = std::get_if<If>(&*statement)) {
        survey(branch->then);
        survey(branch->otherwise);
      }
      if (std::holds_alternative<For>(*statement) || std::holds_alternative<If>(*statement) ||
          std::holds_alternative<RoutineCall>(*statement)) {
        survey_stretch({std::exchange(start, statement + 1), statement});
      }
    }
    survey_stretch({start, body.end()});
  }

  bool found_any() const { return !loads_.empty() || !stores_.empty(); }

  bool rewrite(Rewriter& now, const Statement& statement) const {
    Builder& builder = now.builder();
    std::vector<Lane> lanes;
    if (const auto run = stores_.find(std::get_if<Store>(&statement)); run != stores_.end()) {
      if (run->second.empty()) return true;
      for (const Store* store : run->second) {
        const Shuffle& extract = *defined_as<Shuffle>(store->value);
        lanes.push_back({now(extract.sources[0]), extract.lanes[0]});
      }
      builder.store(now(run->second[0]->access), gather(builder, lanes));
      return true;
    }
    const auto* define = std::get_if<Define>(&statement);
    const auto* pack = define ? std::get_if<Pack>(&define->computation) : nullptr;
    if (!pack || pack->scalars.size() == 1) return false;
    const auto is_in_a_run = [&](Value scalar) { return loads_.contains({define, scalar.id}); };
    if (!std::ranges::all_of(pack->scalars, is_in_a_run)) return false;
    for (const Value scalar : pack->scalars) {
      const auto& [first, count, lane] = loads_.at({define, scalar.id});
      Access access = now(*first);
      if (count < define->value.type.lanes) access.mask = first_lanes(builder, count, define->value.type.lanes);
      lanes.push_back({builder.load(std::move(access), define->value.type), lane});
    }
    now.bind(define->value, gather(builder, lanes));
    return true;
  }

 private:
  template <class T>
  const T* defined_as(Value value) const {
    return std::get_if<T>(&defines_.at(value.id)->computation);
  }

  /// Accesses move within the stretch, so a buffer that it both reads and writes is left alone.
  void survey_stretch(std::span<const Statement> stretch) {
    std::unordered_set<Buffer> read;
    std::unordered_set<Buffer> written;
    std::unordered_set<int> loaded_here;
    for (const Statement& statement : stretch) {
      const auto* define = std::get_if<Define>(&statement);
      if (const auto* load = define ? std::get_if<Load>(&define->computation) : nullptr) {
        read.insert(load->access.buffer);
        loaded_here.insert(define->value.id);
      }
      if (const auto* store = std::get_if<Store>(&statement)) written.insert(store->access.buffer);
    }
    const auto can_move = [&](const Access& access) {
      return !access.mask && !access.indices.empty() && !access.buffer->may_alias &&
             !(read.contains(access.buffer) && written.contains(access.buffer));
    };

    Neighbours<int> loads;
    Neighbours<const Store*> stores;
    std::unordered_multimap<int, const Define*> packs;
    for (const Statement& statement : stretch) {
      if (const auto* store = std::get_if<Store>(&statement); store && can_move(store->access)) {
        const auto* extract = defined_as<Shuffle>(store->value);
        if (extract && extract->lanes.size() == 1 && extract->sources.size() == 1)
          stores.add(store->access, extract->sources[0].type.lanes, store);
      }
      const auto* define = std::get_if<Define>(&statement);
      const auto* pack = define ? std::get_if<Pack>(&define->computation) : nullptr;
      for (const Value scalar :
           pack && pack->scalars.size() > 1 ? std::span(pack->scalars) : std::span<const Value>()) {
        if (!loaded_here.contains(scalar.id) || !can_move(defined_as<Load>(scalar)->access)) continue;
        loads.add(defined_as<Load>(scalar)->access, define->value.type.lanes, scalar.id);
        packs.emplace(scalar.id, define);
      }
    }
    loads.for_each_run(
        [&](const std::vector<int>& run, int width) {
          for (int lane = 0; lane < std::ssize(run); ++lane) {
            for (auto [pack, end] = packs.equal_range(run[lane]); pack != end; ++pack) {
              if (pack->second->value.type.lanes == width)
                loads_[{pack->second, run[lane]}] = {&defined_as<Load>({run[0]})->access, static_cast<int>(run.size()),
                                                     lane};
            }
          }
        },
        shortest_load);
    stores.for_each_run(
        [&](const std::vector<const Store*>& run, int /*width*/) {
          for (const Store* store : run) stores_[store];
          stores_[std::ranges::max(run)] = run;
        },
        INT_MAX);
  }

  std::unordered_map<int, const Define*> defines_;
  /// For a Pack and a scalar of it: the first access of the scalar's run, that run's length, and its place in it.
  std::map<std::pair<const Define*, int>, std::tuple<const Access*, int, int>> loads_;
  /// The stores that are part of a run. The last of each has the whole run, and the others nothing.
  std::unordered_map<const Store*, std::vector<const Store*>> stores_;
};

}  // namespace

Body combine_lanes(Body body, const Facts& facts) {
  Combiner combiner;
  combiner.survey(body);
  if (!combiner.found_any()) return body;
  return Rewriter::run(body, facts, [&](Rewriter& rewriter, const Statement& statement) {
    return combiner.rewrite(rewriter, statement);
  });
}

}  // namespace tenloom::loops
