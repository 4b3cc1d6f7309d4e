#include "runtime/embedded/scratch.hpp"

#include <cstring>

#include <doctest/doctest.h>

namespace tenloom::embedded {
namespace {

TEST_CASE("leases that overlap in time get different arenas, which are then reused") {
  ScratchCache cache;
  const void* kept = nullptr;
  {
    const ScratchLease first(cache, 100);
    const ScratchLease second(cache, 100);
    CHECK(first.data() != static_cast<const void*>(second.data()));
    kept = second.data();
  }
  CHECK(ScratchLease(cache, 10).data() == kept);
}

TEST_CASE("an arena is aligned, and grows on demand") {
  ScratchCache cache;
  for (const std::int64_t bytes : {0, 1, 1000, 5 << 20}) {
    const ScratchLease lease(cache, bytes);
    REQUIRE(static_cast<bool>(lease.data()));
    CHECK(reinterpret_cast<std::uintptr_t>(lease.data()) % 64 == 0);
    std::memset(lease.data(), 0xFF, bytes);
  }
}

TEST_CASE("a failed lease is null, and leaves the cache usable") {
  ScratchCache cache;
  CHECK(static_cast<bool>(ScratchLease(cache, 64).data()));
  CHECK_FALSE(static_cast<bool>(ScratchLease(cache, INT64_MAX / 2).data()));
  CHECK(static_cast<bool>(ScratchLease(cache, 64).data()));
}

}  // namespace
}  // namespace tenloom::embedded
