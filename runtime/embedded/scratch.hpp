#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>

#include "runtime/embedded/memory.hpp"

namespace tenloom::embedded {

/// `ScratchCache` keeps arenas between calls, and frees them when it dies. A leased arena is out of the cache
/// altogether, so there is no lock, and a fork or an exit in the middle of a call finds nothing half done.
class ScratchCache {
 public:
  ScratchCache() = default;
  ~ScratchCache() {
    while (Arena* arena = take()) std::free(arena);
  }
  ScratchCache(const ScratchCache&) = delete;
  ScratchCache& operator=(const ScratchCache&) = delete;

 private:
  friend class ScratchLease;

  /// The head of an allocation. The usable bytes follow it.
  struct alignas(cache_line) Arena {
    std::int64_t bytes;
  };

  Arena* take() {
    for (std::atomic<Arena*>& slot : idle_) {
      if (slot.load(std::memory_order_relaxed) == nullptr) continue;
      if (Arena* arena = slot.exchange(nullptr, std::memory_order_acquire)) return arena;
    }
    return nullptr;
  }

  void keep(Arena* arena) {
    for (std::atomic<Arena*>& slot : idle_) {
      Arena* held = slot.load(std::memory_order_relaxed);
      if (held == nullptr && slot.compare_exchange_strong(held, arena, std::memory_order_release)) return;
    }
    std::free(arena);
  }

  std::atomic<Arena*> idle_[128] = {};
};

/// `ScratchLease` is one call's sole use of an arena. It allocates only if the cache's first idle arena is too small.
class ScratchLease {
 public:
  ScratchLease(ScratchCache& cache, std::int64_t bytes) : cache_(cache), arena_(cache.take()) {
    if (arena_ != nullptr && arena_->bytes >= bytes) return;
    std::free(arena_);
    void* memory = allocate_aligned(sizeof(Arena) + static_cast<std::size_t>(bytes));
    arena_ = memory == nullptr ? nullptr : new (memory) Arena{bytes};
  }
  ~ScratchLease() {
    if (arena_ != nullptr) cache_.keep(arena_);
  }
  ScratchLease(const ScratchLease&) = delete;
  ScratchLease& operator=(const ScratchLease&) = delete;

  /// Aligned to a cache line, and null if there was not enough memory.
  char* data() const { return arena_ == nullptr ? nullptr : reinterpret_cast<char*>(arena_ + 1); }

 private:
  using Arena = ScratchCache::Arena;

  ScratchCache& cache_;
  Arena* arena_;
};

}  // namespace tenloom::embedded
