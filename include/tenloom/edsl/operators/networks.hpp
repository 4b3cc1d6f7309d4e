#pragma once

// The layers and losses of neural networks, as in PyTorch. All but `relu` take floats, of one type.

#include <cstdint>
#include <optional>

#include <tenloom/edsl/operators/options.hpp>
#include <tenloom/edsl/tensor.hpp>

namespace tenloom {

/// 0 where `x <= 0`, and otherwise `x`. So NaN stays NaN, and the gradient at 0 is 0.
Expr relu(const Expr& x);
TenExpr relu(const TenExpr& x);

/// Whether `gelu` uses `erf`, or approximates that by `tanh`.
enum class Approximation : std::uint8_t { none, tanh };

/// `x` times the standard normal distribution function of `x`.
Expr gelu(const Expr& x, Approximation approximate = Approximation::none);
TenExpr gelu(const TenExpr& x, Approximation approximate = Approximation::none);

/// `x * sigmoid(x)`.
Expr silu(const Expr& x);
TenExpr silu(const TenExpr& x);

/// These subtract the greatest element first, so they do not overflow.
TenExpr softmax(const TenExpr& x, int axis = -1);
TenExpr log_softmax(const TenExpr& x, int axis = -1);

/// Of `layer_norm`.
struct LayerNormOptions {
  std::optional<TenExpr> weight = {};  ///< This and the bias have the extents of the axes that are normalised.
  std::optional<TenExpr> bias = {};
  Expr eps = 1e-5;
  AxisList axis = {};  ///< By default the last, or as many of the last as the weight or the bias has.
};

/// `(x - mean) / sqrt(var + eps) * weight + bias`.
TenExpr layer_norm(const TenExpr& x, const LayerNormOptions& options = {});

/// Of `rms_norm`.
struct RmsNormOptions {
  std::optional<TenExpr> weight = {};
  std::optional<Expr> eps = {};  ///< By default 2^-52 for `f64`, and otherwise 2^-23.
  AxisList axis = {};
};

/// `x / sqrt(mean(x * x) + eps) * weight`.
TenExpr rms_norm(const TenExpr& x, const RmsNormOptions& options = {});

/// Each tensor has one element for each channel.
struct BatchNormOptions {
  std::optional<TenExpr> mean = {};  ///< Without this and `var`, the statistics are those of `x`.
  std::optional<TenExpr> var = {};
  std::optional<TenExpr> weight = {};
  std::optional<TenExpr> bias = {};
  Expr eps = 1e-5;
  int axis = 1;  ///< That of the channels.
};

/// As `layer_norm`, over all axes but that of the channels.
TenExpr batch_norm(const TenExpr& x, const BatchNormOptions& options = {});

/// Of `attention`.
struct AttentionOptions {
  /// Broadcast to `[..., queries, keys]`. Bools say which keys a query sees; floats are added to the scores.
  std::optional<TenExpr> mask = {};
  bool causal = false;             ///< Whether query `i` sees only the keys up to `i`.
  std::optional<Expr> scale = {};  ///< By default, `1 / sqrt(depth)`.
};

/// `softmax(query * transpose(key) * scale) * value`, for `[..., queries, depth]`, `[..., keys, depth]` and
/// `[..., keys, width]`, whose batch axes are broadcast. A query that sees none of the keys gives NaN.
TenExpr attention(const TenExpr& query, const TenExpr& key, const TenExpr& value, const AttentionOptions& options = {});

/// What a loss makes of its terms.
enum class LossReduction : std::uint8_t { mean, sum, none };

/// Of `cross_entropy`.
struct CrossEntropyOptions {
  LossReduction reduction = LossReduction::mean;
  std::optional<int> axis = {};  ///< That of the classes. By default 1, or 0 for a vector.
};

/// `-log_softmax(logits)` at `labels`, which are integers shaped as `logits` without the axis of the classes. A label
/// that is out of range fails the call.
TenExpr cross_entropy(const TenExpr& logits, const TenExpr& labels, const CrossEntropyOptions& options = {});

/// The squares of the differences of two tensors of one shape.
TenExpr squared_error(const TenExpr& x, const TenExpr& target, LossReduction reduction = LossReduction::mean);

}  // namespace tenloom
