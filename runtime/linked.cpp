#include "runtime/linked.hpp"

#include <algorithm>
#include <cstdarg>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <vector>

#include "runtime/embedded/regions.hpp"
#include "runtime/embedded/resources.hpp"
#include "runtime/entry_sizes.hpp"
#include "runtime/signature_text.hpp"
#include "runtime/small_buffer.hpp"
#include "runtime/target.hpp"

namespace tenloom {

/// What every call of a LinkedFunction needs, worked out once.
struct DecodedFunction {
  explicit DecodedFunction(const LinkedFunction& function)
      : signature(decode_signature(function.signature)),
        arrays(signature.inputs),
        sizes(size_names(signature)),
        supported(runs_here(target_named(function.target))) {
    arrays.insert(arrays.end(), signature.outputs.begin(), signature.outputs.end());
    for (const std::string& fault : signature.faults) faults.push_back(fault.c_str());
    for (const Parameter& array : arrays) total_rank += array.shape.size();
  }

  Signature signature;
  std::vector<Parameter> arrays;  ///< The inputs, then the outputs.
  std::vector<std::string> sizes;
  std::size_t total_rank = 0;
  std::vector<const char*> faults;
  bool supported;
};

namespace {

using embedded::CheckedSize;
using embedded::Region;
using Sizes = std::span<const std::int64_t>;

/// The result is never freed, since nothing says when the function's code goes.
const DecodedFunction& decode_once(LinkedFunction& function) {
  const DecodedFunction* known = function.decoded.load();
  if (known != nullptr) return *known;
  auto fresh = std::make_unique<const DecodedFunction>(function);
  return function.decoded.compare_exchange_strong(known, fresh.get()) ? *fresh.release() : *known;
}

CheckedSize evaluate(const Size& size, Sizes sizes) {
  const std::optional<std::int64_t> value = size.evaluate(sizes);
  return {value.value_or(0), value.has_value()};
}

void check_arrays(embedded::Request& request, const DecodedFunction& function, std::span<void* const> buffers,
                  Sizes sizes) {
  SmallBuffer<CheckedSize> all_extents(function.total_rank);
  SmallBuffer<Region> regions(function.arrays.size());
  CheckedSize* next_extent = all_extents.span().data();
  const std::int64_t* next_stride = sizes.data() + function.signature.dimensions.size();
  for (std::size_t i = 0; i < function.arrays.size(); ++i) {
    const Parameter& array = function.arrays[i];
    const embedded::ListView<CheckedSize> extents(next_extent, array.shape.size());
    for (const Size& size : array.shape) *next_extent++ = evaluate(size, sizes);
    const embedded::ListView<std::int64_t> strides(next_stride, stride_count(array));
    next_stride += strides.size();
    const char* name = array.name.c_str();
    regions[i] = array.strided ? strided_region(name, buffers[i], size_of(array.type), extents, strides)
                               : dense_region(name, buffers[i], size_of(array.type), extents);
    if (array.overwrites) regions[i] = overwriting_region(regions[i], *array.overwrites);
  }
  check_regions(request, function.signature.inputs.size(), {regions.span().data(), function.arrays.size()});
}

/// The same steps as those of an entry point in generated C++.
int check_and_run(const LinkedFunction& function, const DecodedFunction& decoded, const tenloom_context* context,
                  std::span<void* const> buffers, Sizes sizes) {
  const Signature& signature = decoded.signature;
  SmallBuffer<embedded::NamedSize> named(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) named[i] = {decoded.sizes[i].c_str(), sizes[i]};
  embedded::Request request(context, signature.name.c_str(), {named.span().data(), sizes.size()});

  for (const auto& [any_of, message] : signature.requirements) {
    const auto holds = [&](const Size& size) { return evaluate(size, sizes).is_natural(); };
    request.require(std::ranges::any_of(any_of, holds), TENLOOM_UNMET_REQUIREMENT, message.c_str());
  }
  check_arrays(request, decoded, buffers, sizes);
  if (!decoded.supported) return refuse_cpu(request, function.target);

  provide_threads(request, function.threads);
  const embedded::RequestScratch scratch(request, evaluate(signature.shared_scratch, sizes),
                                         evaluate(signature.worker_scratch, sizes));
  return request.run([&] { function.entry(&request, buffers.data(), sizes.data()); },
                     {decoded.faults.data(), decoded.faults.size()});
}

}  // namespace
}  // namespace tenloom

using namespace tenloom;

int tenloom_call(LinkedFunction* function, const tenloom_context* context, ...) try {
  const DecodedFunction& decoded = decode_once(*function);
  SmallBuffer<void*> buffers(decoded.arrays.size() + function->constant_count);
  SmallBuffer<std::int64_t> sizes(decoded.sizes.size());
  std::va_list arguments;
  va_start(arguments, context);
  for (std::size_t i = 0; i < decoded.arrays.size(); ++i) buffers[i] = va_arg(arguments, void*);
  for (std::int64_t& size : sizes.span()) size = va_arg(arguments, std::int64_t);
  va_end(arguments);
  std::copy_n(function->constants, function->constant_count, buffers.span().data() + decoded.arrays.size());
  return check_and_run(*function, decoded, context, buffers.span(), sizes.span());
} catch (const std::bad_alloc&) {
  return TENLOOM_OUT_OF_MEMORY;
}

void tenloom_record_fault(embedded::Call* call, std::int64_t site, std::int64_t index) {
  record_fault(call, site, index);
}
