#pragma once

// The threads and the scratch memory of a standalone call: the host's, if its context has them, or else our own.

#include <atomic>
#include <cstdint>
#include <optional>

#include "runtime/embedded/cpus.hpp"
#include "runtime/embedded/pool.hpp"
#include "runtime/embedded/request.hpp"
#include "runtime/embedded/scratch.hpp"
#include "runtime/embedded/sizes.hpp"

namespace tenloom::embedded {

/// `launch_on_host` is the Call::Launch of a Request whose context has a parallel-for. Each of the host's tasks is one
/// worker, and takes pieces of the loop until none is left, so it does not matter how many of them run at once.
inline void launch_on_host(Call* call, Call::Task task, void* const* buffers, const std::int64_t* variables,
                           std::int64_t count) {
  const std::int64_t workers = call->workers < count ? call->workers : count;
  if (workers <= 0) return;
  if (workers == 1) return task(call, buffers, variables, 0, count, 0);

  constexpr std::int64_t pieces_per_worker = 8;
  const std::int64_t piece = (count - 1) / (workers * pieces_per_worker) + 1;
  std::atomic<std::int64_t> next{0};
  auto work = [&](std::int64_t worker) {
    const DefaultFloatMode mode;
    for (std::int64_t begin = next.fetch_add(piece); begin < count; begin = next.fetch_add(piece))
      task(call, buffers, variables, begin, count - begin < piece ? count : begin + piece, worker);
  };
  const auto run_worker = [](void* state, std::int64_t worker) { (*static_cast<decltype(work)*>(state))(worker); };
  const tenloom_context& context = static_cast<Request*>(call)->context;
  context.parallel_for(context.user, workers, run_worker, &work);
}

/// `provide_threads` lets a request run parallel loops. `usual` is for a context with no count; 0 is every CPU.
inline void provide_threads(Request& request, std::int64_t usual = 0) {
  const std::int64_t threads = request.context.threads > 0 ? request.context.threads
                               : usual > 0                 ? usual
                                                           : default_workers();
  request.workers = threads < max_workers ? threads : max_workers;
  request.launch = request.context.parallel_for != nullptr ? launch_on_host : launch_on_pool;
}

/// `RequestScratch` gives a request its arena for as long as it lives, or fails it. The workers must be known.
class RequestScratch {
 public:
  RequestScratch(Request& request, CheckedSize shared_bytes, CheckedSize worker_bytes) : context_(request.context) {
    const CheckedSize bytes = shared_bytes + worker_bytes * request.workers;
    request.require(shared_bytes.is_natural() && worker_bytes.is_natural() && bytes.valid, TENLOOM_BAD_SIZE,
                    "the size of its scratch memory overflows 64 bits");
    if (request.status != TENLOOM_SUCCESS || bytes.value == 0) return;
    request.scratch = context_.allocate != nullptr ? borrow(bytes.value) : lease_.emplace(arenas, bytes.value).data();
    if (request.scratch == nullptr) {
      request.fail(TENLOOM_OUT_OF_MEMORY, "cannot allocate %lld bytes of scratch memory",
                   static_cast<long long>(bytes.value));
    }
  }
  ~RequestScratch() {
    if (borrowed_ != nullptr && context_.release != nullptr) context_.release(context_.user, borrowed_);
  }
  RequestScratch(const RequestScratch&) = delete;
  RequestScratch& operator=(const RequestScratch&) = delete;

 private:
  char* borrow(std::size_t bytes) {
    borrowed_ = static_cast<char*>(context_.allocate(context_.user, bytes + cache_line - 1));
    return borrowed_ == nullptr ? nullptr : borrowed_ + -reinterpret_cast<std::uintptr_t>(borrowed_) % cache_line;
  }

  static inline ScratchCache arenas;

  const tenloom_context& context_;
  std::optional<ScratchLease> lease_;
  char* borrowed_ = nullptr;
};

}  // namespace tenloom::embedded
