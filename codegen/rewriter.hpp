#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "codegen/builder.hpp"

namespace tenloom::loops {

/// Copies a body through a Builder, and so simplifies it. A pass is a hook that takes over some of the statements, and
/// may copy the same old body many times.
class Rewriter {
 public:
  /// Returns whether it has dealt with the statement.
  using Hook = std::function<bool(Rewriter&, const Statement&)>;

  static Body run(const Body& body, const Facts& facts, Hook hook);

  Builder& builder() { return builder_; }

  /// Copies each statement that the hook leaves.
  void copy(const Body& body);
  /// Copies one statement without asking the hook about it.
  void copy(const Statement& statement);
  /// Copies a loop over another range, which is in new terms. `inside` gets the new variable and emits the body.
  void copy(const For& loop, const Range& range, const std::function<void(const Index&)>& inside = {});

  /// What old things have become.
  Value operator()(Value old) const { return values_[old.id]; }
  Index operator()(const Index& old) const;
  Range operator()(const Range& old) const { return {(*this)(old.begin), (*this)(old.end)}; }
  Buffer operator()(const Buffer& old) const;
  Access operator()(const Access& old) const;
  template <class T>
  std::vector<T> operator()(const std::vector<T>& olds) const {
    std::vector<T> news;
    news.reserve(olds.size());
    for (const T& old : olds) news.push_back((*this)(old));
    return news;
  }

  /// Says what an old thing has become, until it is bound again.
  void bind(Value old, Value now);
  void bind(const Var& old, Index now) { variables_.insert_or_assign(old, std::move(now)); }
  void bind(const Buffer& old, Buffer now) { buffers_.insert_or_assign(old, std::move(now)); }

 private:
  Rewriter(const Facts& facts, Hook hook) : builder_(facts), hook_(std::move(hook)) {}
  Value compute(const Define& define);

  Builder builder_;
  Hook hook_;
  std::vector<Value> values_;
  std::unordered_map<Atom, Index> variables_;
  std::unordered_map<Buffer, Buffer> buffers_;
};

}  // namespace tenloom::loops
