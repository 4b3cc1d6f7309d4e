#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"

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
    for (const DType type : node->types) {
      lines.push_back(escaped(
          fmt::format("{}: {}{}", graph.names.at(node)[lines.size()], name_of(type), to_string(tensor.shape()))));
    }
    const char* style = node->as<Placeholder>()  ? ", shape=ellipse"
                        : node->as<Array>()      ? ", shape=note"
                        : outputs.contains(node) ? ", peripheries=2"
                                                 : "";
    text += fmt::format("  n{} [label=\"{}\"{}]\n", id, fmt::join(lines, "\\n"), style);

    std::set<std::size_t> sources;
    const auto* compute = node->as<Compute>();
    for (const Expr& read : compute ? reads_in(compute->bodies) : std::vector<Expr>())
      sources.insert(ids.at(read->as<node::Read>()->tensor.node().get()));
    for (const std::size_t source : sources) text += fmt::format("  n{} -> n{}\n", source, id);
  }
  return text + "}\n";
}

}  // namespace tenloom
