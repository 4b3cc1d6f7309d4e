// Fuzzes the reader of jaxprs.

#include <random>
#include <vector>

#include <nlohmann/json.hpp>

#include "tests/fuzz/reader.hpp"

namespace tenloom::fuzzing {
namespace {

using Json = nlohmann::json;

void check(std::string_view input) {
  const std::filesystem::path path = temporary_path("input.json");
  const std::optional<Module> module = unless_refused([&] { return parse_jaxpr(input, path); });
  if (!module) return;
  require(parse_jaxpr(to_jaxpr(module->back()), path).back().function() == module->back().function(),
          "a written jaxpr reads back equal");
  check_module(*module);
}

/// A value of a document, with the key of the nearest object around it.
struct Part {
  Json* value;
  std::string_view key;
};

/// The values below `root`, each after the one that holds it, but for those that only tell variables apart.
std::vector<Part> parts_of(Json& root) {
  std::vector<Part> parts = {{&root, ""}};
  for (std::size_t next = 0; next < parts.size(); ++next) {
    const auto [value, key] = parts[next];
    if (!value->is_structured()) continue;
    for (auto item = value->begin(); item != value->end(); ++item) {
      const std::string_view own = value->is_object() ? item.key() : key;
      if (own != "name" && own != "count" && own != "suffix") parts.push_back({&*item, own});
    }
  }
  return parts;
}

Json stand_in_for(const Part& old, std::vector<Part> parts, std::minstd_rand& random) {
  Json value = *old.value;
  if (value.is_number()) return random() % 8 == 0 ? Json("n") : Json::parse(edge_number(random()));
  if (value.is_boolean()) return !value.get<bool>();
  if (old.key == "dtype") return std::vector{"bool", "i8", "u8", "i32", "u64", "f16", "f32", "f64"}[random() % 8];
  if (value.is_array() && random() % 2 == 0) {
    if (value.empty() || random() % 2 == 0)
      value.push_back(value.empty() ? Json(0) : Json(value.back()));
    else
      value.erase(random() % value.size());
    return value;
  }
  if (random() % 8 != 0) std::erase_if(parts, [&](const Part& part) { return part.key != old.key; });
  return *parts[random() % parts.size()].value;
}

/// `input` with one value changed, if it is JSON. Few changes of bytes leave it so.
std::optional<std::string> with_value_changed(std::string_view input, std::minstd_rand& random) {
  Json root = Json::parse(input, nullptr, false);
  if (!root.is_object()) return std::nullopt;
  const std::vector<Part> parts = parts_of(root);
  const Part& chosen = parts[random() % parts.size()];
  const Json old = *chosen.value;
  const Json stand_in = stand_in_for(chosen, parts, random);
  if (random() % 2 == 0) {
    *chosen.value = stand_in;
  } else {
    // Each use of a variable repeats its type, so a program stays valid only if equal values change together.
    std::vector<Json*> equal;
    for (const Part& part : parts) {
      if (*part.value == old) equal.push_back(part.value);
    }
    for (Json* value : equal) *value = stand_in;
  }
  return root.dump();
}

}  // namespace
}  // namespace tenloom::fuzzing

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tenloom::fuzzing::check(tenloom::fuzzing::text_of(data, size));
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t capacity,
                                               unsigned seed) {
  using namespace tenloom::fuzzing;
  std::minstd_rand random(seed);
  return replace_input(random() % 4 == 0 ? std::nullopt : with_value_changed(text_of(data, size), random), data, size,
                       capacity);
}
