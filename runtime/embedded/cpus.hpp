#pragma once

#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace tenloom::embedded {

/// `cgroup_number` is the number at `position` on the first line of a cgroup's file, or 0 if there is none.
inline std::int64_t cgroup_number(const char* mount, const char* group, const char* file, int position) {
  char text[PATH_MAX];
  if (std::snprintf(text, sizeof text, "%s%s/%s", mount, group, file) >= PATH_MAX) return 0;
  std::FILE* stream = std::fopen(text, "re");
  if (stream == nullptr) return 0;
  char* next = std::fgets(text, sizeof text, stream);
  std::fclose(stream);
  std::int64_t number = 0;
  for (int i = 0; next != nullptr && i <= position; ++i) number = std::strtoll(next, &next, 10);
  return number;
}

/// `cgroup_limit` lowers `cpus` to the CPU quota, rounded up, of each group in the file `membership` and of its
/// ancestors. The groups' folders are in `unified_mount` for cgroup version 2, and in `cpu_mount` for version 1.
inline std::int64_t cgroup_limit(std::int64_t cpus, const char* membership, const char* unified_mount,
                                 const char* cpu_mount) {
  std::FILE* stream = std::fopen(membership, "re");
  if (stream == nullptr) return cpus;
  // Each line is "number:controllers:/group", with no controllers in version 2.
  for (char line[PATH_MAX]; std::fgets(line, sizeof line, stream) != nullptr;) {
    line[std::strcspn(line, "\n")] = '\0';
    char* group = std::strchr(line, '/');
    const bool unified = std::strncmp(line, "0::", 3) == 0;
    if (group == nullptr || !(unified || std::strstr(line, "cpu,") || std::strstr(line, "cpu:"))) continue;
    for (char* end = group + std::strlen(group); end != nullptr; end = std::strrchr(group, '/')) {
      *end = '\0';
      const std::int64_t quota = unified ? cgroup_number(unified_mount, group, "cpu.max", 0)
                                         : cgroup_number(cpu_mount, group, "cpu.cfs_quota_us", 0);
      const std::int64_t period = unified ? cgroup_number(unified_mount, group, "cpu.max", 1)
                                          : cgroup_number(cpu_mount, group, "cpu.cfs_period_us", 0);
      if (quota > 0 && period > 0 && (quota - 1) / period < cpus) cpus = (quota - 1) / period + 1;
    }
  }
  std::fclose(stream);
  return cpus;
}

/// `ProcessCpus` is where the process may run: wherever this thread or the main one may. Going by this thread alone, a
/// first call from one that is pinned, as OpenMP's often are, would hold every later call to its one CPU.
class ProcessCpus {
 public:
  ProcessCpus() {
    cpu_set_t of_main[sets] = {};
    sched_getaffinity(0, sizeof allowed_, allowed_);
    sched_getaffinity(getpid(), sizeof of_main, of_main);
    CPU_OR_S(sizeof allowed_, allowed_, allowed_, of_main);
  }

  std::int64_t count() const { return CPU_COUNT_S(sizeof allowed_, allowed_); }
  void apply_to_this_thread() const { sched_setaffinity(0, sizeof allowed_, allowed_); }

 private:
  static constexpr int sets = 8;  ///< One has room for only 1024 CPUs.
  cpu_set_t allowed_[sets] = {};
};

/// `counted_cpus` is 0 until they have been counted. An initialiser that runs would take a lock, which a fork could
/// leave held.
inline std::atomic<std::int64_t> counted_cpus{0};

/// `default_workers` is how many CPUs the process could use, by its affinity and its quota, when first asked.
inline std::int64_t default_workers() {
  std::int64_t cpus = counted_cpus.load(std::memory_order_relaxed);
  if (cpus > 0) return cpus;
  cpus = ProcessCpus().count();
  cpus = cgroup_limit(cpus > 0 ? cpus : 1, "/proc/self/cgroup", "/sys/fs/cgroup", "/sys/fs/cgroup/cpu");
  counted_cpus.store(cpus, std::memory_order_relaxed);
  return cpus;
}

}  // namespace tenloom::embedded
