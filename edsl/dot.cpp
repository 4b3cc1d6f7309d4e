#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "edsl/graph.hpp"

namespace tenloom {
namespace {

/// `text` inside a Graphviz string.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c == '"' || c == '\\') result += '\\';
    result += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  return result;
}

}  // namespace

std::string to_dot(const Function& function) {
  const Graph& graph = function.graph();
  std::set<const TensorNode*> outputs;
  for (const TenExpr& output : graph.outputs) outputs.insert(output.node().get());
  std::unordered_map<const TensorNode*, std::size_t> ids;
  std::string text = fmt::format("digraph \"{}\" {{\n  node [shape=box]\n", escaped(graph.name));
  for (const TenExpr& tensor : graph.tensors) {
    const TensorNode* node = tensor.node().get();
    const std::size_t id = ids[node] = ids.size();
    std::vector<std::string> lines;
    for (const TenExpr& part : components_of(tensor))
      lines.push_back(
          escaped(fmt::format("{}: {}{}", graph.name_of(part), name_of(part.dtype()), to_string(part.shape()))));
    const char* style = node->as<Placeholder>() || node->as<RegionParameter>() ? ", shape=ellipse"
                        : node->as<Array>()                                    ? ", shape=note"
                        : outputs.contains(node)                               ? ", peripheries=2"
                                                                               : "";
    text += fmt::format("  n{} [label=\"{}\"{}]\n", id, fmt::join(lines, "\\n"), style);

    std::set<std::size_t> sources;
    for (const TenExpr& producer : producers_of(*node)) sources.insert(ids.at(producer.node().get()));
    for (const std::size_t source : sources) text += fmt::format("  n{} -> n{}\n", source, id);
  }
  return text + "}\n";
}

}  // namespace tenloom
