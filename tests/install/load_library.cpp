// usage: load_library PATH VALUE. Succeeds if the library's kernel was built with weights of that value.

#include <string>
#include <vector>

#include <tenloom/runtime/load_kernel.hpp>

int main(int count, char** words) {
  if (count != 3) return 2;
  const tenloom::Kernel layer = tenloom::load_kernel(words[1]);
  const tenloom::Array y = layer(tenloom::Array::of({1, 256}, std::vector<float>(256, 1)))[0];
  return y.values<float>().back() == 256 * std::stof(words[2]) ? 0 : 1;
}
