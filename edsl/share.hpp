#pragma once

#include <memory>
#include <utility>

namespace tenloom {

/// Runs `destroy(node)` now, or if this thread is already destroying a node, once that is done.
void release(const void* node, void (*destroy)(const void*));

/// A shared node whose destruction does not recurse, so that a chain of any length can be dropped.
template <class Node>
std::shared_ptr<const Node> share(Node node) {
  return {new Node(std::move(node)),
          [](const Node* dead) { release(dead, [](const void* erased) { delete static_cast<const Node*>(erased); }); }};
}

}  // namespace tenloom
