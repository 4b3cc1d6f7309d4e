#include "tests/support/scheduling.hpp"

#include "runtime/files.hpp"
#include "runtime/toolchain.hpp"
#include "tests/support/arrays.hpp"

namespace tenloom::testing {

std::vector<Array> random_inputs(const Function& function, const std::vector<DimensionValue>& dimensions) {
  std::vector<Array> inputs;
  for (const TenExpr& input : function.inputs())
    inputs.push_back(random_values(input.dtype(), shape_at(input, dimensions), inputs.size()));
  return inputs;
}

std::string steps_of(const Function& function, const Options& options) {
  const TemporaryFolder folder;
  save_text(folder.path() / "f.ten", auto_schedule(function, options));
  return read_file(folder.path() / "f.ten");
}

std::string automatic_fault(const Function& function, const std::vector<DimensionValue>& dimensions,
                            Harness::Backends backends, const std::string& target) {
  const std::vector<Array> inputs = random_inputs(function, dimensions);
  const Harness harness(function, backends, target);
  if (std::string fault = harness.fault(inputs, 1e-5, dimensions); !fault.empty()) return fault;

  const TemporaryFolder folder;
  save_text(folder.path() / "f.ten", auto_schedule(function, {.target = target}));
  const Kernel from_text = jit(load_module(folder.path() / "f.ten").programs().back(), {.target = target});
  const std::vector<Array> got = from_text.run(inputs, {.dimensions = dimensions});
  const std::vector<Array> expected = harness.kernel().run(inputs, {.dimensions = dimensions});
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (const std::string difference = first_difference(got[i], expected[i]); !difference.empty())
      return "through its text: " + difference;
  }
  return "";
}

}  // namespace tenloom::testing
