// usage: write_weights PATH VALUE. The weights are too many to fit inside a generated source.

#include <string>
#include <vector>

#include <tenloom/runtime/npy.hpp>

int main(int count, char** words) {
  if (count != 3) return 2;
  tenloom::save_npy(words[1], tenloom::Array::of({256, 128}, std::vector<float>(256 * 128, std::stof(words[2]))));
}
