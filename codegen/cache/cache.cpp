#include "codegen/cache/cache.hpp"

#include <algorithm>
#include <list>
#include <mutex>

#include "codegen/cache/folder.hpp"
#include "runtime/fork_guard.hpp"

namespace tenloom::loops {
namespace {

/// The kernels that were last asked for. It keeps their constants alive, so it takes only small ones.
class Recent {
 public:
  /// Never destroyed, because another thread may be compiling while the process exits.
  static Recent& instance() {
    const ForkGuard guard;
    static Recent& recent = *new Recent;
    return recent;
  }

  std::optional<Compiled> find(const Digest& key) {
    // Doing without is better than waiting, since a fork may have left the lock held for good.
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return std::nullopt;
    const auto found = std::ranges::find(entries_, key, &Entry::key);
    if (found == entries_.end()) return std::nullopt;
    entries_.splice(entries_.begin(), entries_, found);
    return found->compiled;
  }

  void keep(const Digest& key, const Binary& binary, const Compiled& compiled) {
    std::int64_t bytes = 0;
    for (const Array& constant : binary.constants) bytes += constant.bytes();
    for (const std::string& file : binary.files) bytes += std::ssize(file);
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || bytes > most_bytes) return;
    entries_.push_front({key, compiled, bytes});
    for (bytes_ += bytes; bytes_ > most_bytes || entries_.size() > most_entries; entries_.pop_back())
      bytes_ -= entries_.back().bytes;
  }

 private:
  static constexpr std::size_t most_entries = 128;
  static constexpr std::int64_t most_bytes = 16 << 20;

  struct Entry {
    Digest key;
    Compiled compiled;
    std::int64_t bytes;
  };

  std::mutex mutex_;
  std::list<Entry> entries_;  ///< The latest first.
  std::int64_t bytes_ = 0;
};

}  // namespace

Compiled find_or_build(const tenloom::Program& program, const Options& options, const std::function<Binary()>& build) {
  const CacheKey key = make_key(program, options);
  if (std::optional<Compiled> known = Recent::instance().find(key.digest)) {
    known->threads = options.threads;
    return *known;
  }
  const std::optional<CacheFolder> folder = CacheFolder::of_user();
  std::optional<Binary> binary = folder ? folder->find(key) : std::nullopt;
  const bool is_new = !binary;
  if (is_new) binary = build();
  Compiled compiled = load(*binary, options);
  if (is_new && folder) folder->keep(key, *binary);
  Recent::instance().keep(key.digest, *binary, compiled);
  return compiled;
}

}  // namespace tenloom::loops
