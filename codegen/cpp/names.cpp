#include "codegen/cpp/names.hpp"

#include <dlfcn.h>

#include <algorithm>

#include <fmt/format.h>

#include <tenloom/runtime/dtype.hpp>
#include <tenloom/runtime/error.hpp>

#include "codegen/cpp/runtime_parts.hpp"
#include "codegen/cpp/text.hpp"
#include "runtime/fork_guard.hpp"

namespace tenloom::loops::cpp {
namespace {

// Each list has a space on both sides of every word.

constexpr std::string_view keywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return co_yield"
    " compl concept const const_cast consteval constexpr constinit continue decltype default delete do double"
    " dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable namespace"
    " new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " restrict return short signed sizeof static static_assert static_cast struct switch template this thread_local"
    " throw true try typedef typeid typename typeof union unsigned using virtual void volatile while xor xor_eq ";

constexpr std::string_view lower_case_macros =
    " errno i386 linux math_errhandling sa_handler sa_sigaction sched_priority sigcontext_struct stderr stdin stdout"
    " unix ";

/// What the printer itself declares next to the user's names.
constexpr std::string_view printer_names = " call isa ";

/// What the system declares at file scope, but is no symbol of a shared C library.
constexpr std::string_view other_global_names =
    " FILE alloca assert at_quick_exit atexit be16toh be32toh be64toh fd_mask fd_set fpclassify htobe16 htobe32"
    " htobe64 htole16 htole32 htole64 iscanonical iseqsig isfinite isgreater isgreaterequal isless islessequal"
    " islessgreater isnormal issignaling issubnormal isunordered iszero le16toh le32toh le64toh main offsetof"
    " sigmask signbit std strdupa strndupa tenloom timeradd timerclear timercmp timerisset timersub u_char u_int u_long"
    " u_short uint ulong ushort va_arg va_copy va_end va_list va_start ";

bool is_in(std::string_view list, std::string_view name) {
  return list.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

bool is_digit(char character) { return character >= '0' && character <= '9'; }
bool is_capital(char character) { return character >= 'A' && character <= 'Z'; }

/// The runs of letters and digits in `text`, joined by single underscores: C++ reserves two in a row, and a first one.
std::string identifier_from(std::string_view text) {
  std::string name;
  for (const char character : text) {
    if (character != '_' && is_word_character(character))
      name += character;
    else if (!name.empty() && !name.ends_with('_'))
      name += '_';
  }
  if (name.ends_with('_') && !text.ends_with('_')) name.pop_back();
  if (name.empty()) return "unnamed";
  return is_digit(name[0]) ? "n" + name : name;
}

bool belongs_to_language(std::string_view name) {
  return is_in(keywords, name) || is_in(lower_case_macros, name) || name.starts_with("si_") ||
         name.starts_with("sigev_");
}

bool is_type_name(std::string_view name) {
  const std::size_t times = name.find('x');
  const bool is_vector = times != std::string_view::npos && dtype_named(name.substr(0, times));
  return is_vector || (name.ends_with("_t") && (name.starts_with("int") || name.starts_with("uint")));
}

bool is_library_symbol(const std::string& name) {
  const ForkGuard guard;
  // A lookup in the maths library also searches the C library, which it depends on.
  void* const library = dlopen("libm.so.6", RTLD_LAZY);
  if (library == nullptr) return dlsym(RTLD_DEFAULT, name.c_str()) != nullptr;
  const bool found = dlsym(library, name.c_str()) != nullptr;
  dlclose(library);
  return found;
}

}  // namespace

std::string Names::take(std::string_view wanted) {
  std::string base = identifier_from(wanted);
  const bool reserved = belongs_to_language(base) || looks_like_macro(base) || is_type_name(base) ||
                        is_in(printer_names, base) || is_runtime_name(base);
  if (reserved && !base.ends_with('_')) base += '_';

  std::string name = base;
  const auto own = last_suffix_.find(base);
  int suffix = own == last_suffix_.end() ? 1 : own->second;
  const std::string_view separator = base.ends_with('_') ? "" : "_";
  while (contains(name)) name = fmt::format("{}{}{}", base, separator, ++suffix);
  if (own != last_suffix_.end()) own->second = suffix;
  last_suffix_.emplace(name, 1);
  taken_.push_back(name);
  return name;
}

void Names::leave_scope() {
  for (; taken_.size() > scope_starts_.back(); taken_.pop_back()) last_suffix_.erase(taken_.back());
  scope_starts_.pop_back();
}

bool Names::contains(const std::string& name) const {
  return last_suffix_.contains(name) || (outer_ != nullptr && outer_->contains(name));
}

std::string exported_name(std::string_view name) {
  const std::string symbol = identifier_from(name);
  const bool taken = belongs_to_language(symbol) || is_in(other_global_names, symbol) ||
                     symbol.starts_with("pthread_") || symbol.starts_with("tenloom_") ||
                     symbol.starts_with("TENLOOM_") || (symbol.size() > 3 && symbol.ends_with("_t")) ||
                     is_library_symbol(symbol);
  return taken ? "tenloom_" + symbol : symbol;
}

void check_exported_names(std::span<const std::string> functions) {
  std::unordered_map<std::string, std::string_view> owners;
  for (const std::string& function : functions) {
    const std::string plain = exported_name(function);
    for (const std::string& symbol : {plain, twin_name(plain)}) {
      const auto [owner, is_new] = owners.emplace(symbol, function);
      if (is_new) continue;
      throw Error(fmt::format("functions {} and {} would both export the symbol {}", owner->second, function, symbol),
                  "rename one of them: a function NAME exports NAME and NAME_with, spelled as C identifiers");
    }
  }
}

bool looks_like_macro(std::string_view name) {
  return name.size() > 1 && is_capital(name[0]) && (is_capital(name[1]) || name[1] == '_');
}

}  // namespace tenloom::loops::cpp
