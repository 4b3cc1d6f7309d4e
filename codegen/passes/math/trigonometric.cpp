// Both functions are ±sin r, where r = x - n π lies within ±π / 2. For the sine n is whole, and for the cosine it is
// a whole number less a half.

#include <array>
#include <numbers>

#include "codegen/passes/math/functions.hpp"

namespace tenloom::loops::math {
namespace {

// (sin(r) / r - 1) / r² in r², for |r| <= 1.59 and 1.571. They leave the sine off by 7.5e-9 and by 3e-19. The last
// f64 term is then raised by 1e-20, which adds 2e-17 at the peak, so that cos 0 rounds to 1.
constexpr std::array<double, 4> sine_f32 = {-0.16666658F, 0.00833303F, -0.0001980685F, 2.5995182e-06F};
constexpr std::array sine_f64 = {
    -0.16666666666666666,    0.008333333333333207,   -0.0001984126984121248, 2.7557319211569486e-06,
    -2.5052106904424342e-08, 1.6058941002477284e-10, -7.643019380906052e-13, 2.72143e-15};

/// π as a sum, and the largest |x| for which that gives a precise r.
struct Reduction {
  std::vector<double> parts;
  double limit;
};

/// The parts are cut off, not rounded: being positive, they keep the sign of a zero. Without FMA, all but the last are
/// so short that their products with n are exact.
Reduction reduction_for(const Number& x) {
  if (x.target().has_fma) {
    return x.pick<Reduction>({{0x1.921fb4p+1, 0x1.4442dp-23, 0x1.846988p-47}, 0x1p18},
                             {{0x1.921fb54442d18p+1, 0x1.1a62633145c06p-53, 0x1.c1cd129024e08p-106}, 0x1p36});
  }
  return x.pick<Reduction>({{0x1.92p+1, 0x1.fb4p-11, 0x1.444p-23, 0x1.68c234p-38}, 6000},
                           {{0x1.921fb544p+1, 0x1.0b4611a6p-33, 0x1.3198a2ep-68, 0x1.b839a252049c1p-103}, 0x1p21});
}

/// sin(x - n π), negated if `rounded`, a sum with the rounder, is odd.
Number reduced_sine(const Number& x, const Number& n, const Number& rounded) {
  Number r = x;
  for (const double part : reduction_for(x).parts) r = multiply_add(n, -part, r);
  const Number square = r * r;
  const Number ratio = multiply_add(polynomial(square, x.pick<std::span<const double>>(sine_f32, sine_f64)), square, 1);
  // Rounding alone could take a peak past 1.
  return clamp(ratio * flip_sign(r, bits_of(rounded) << x.pick(31, 63)), -1, 1);
}

/// The C library's function of each lane, in a loop, which is less to compile than a call for each.
Value call_library(Builder& builder, Op op, Value x) {
  if (x.type.lanes == 1) return builder.apply(op, {x});
  const Buffer lanes = make_buffer({"lanes", x.type.element, Storage::stack, {x.type.lanes}});
  builder.allocate(lanes);
  builder.store({lanes, {0}}, x);
  const Var lane("lane");
  builder.loop({lane, {0, x.type.lanes}}, [&] {
    builder.store({lanes, {lane}}, builder.apply(op, {builder.load({lanes, {lane}}, {x.type.element})}));
  });
  return builder.load({lanes, {0}}, x.type);
}

}  // namespace

Number sin(const Number& x) {
  const Number rounded = multiply_add(x, std::numbers::inv_pi, x.rounder());
  return reduced_sine(x, rounded - x.rounder(), rounded);
}

Number cos(const Number& x) {
  const Number size = abs(x);
  const Number rounded = multiply_add(size, std::numbers::inv_pi, 0.5) + x.rounder();
  return reduced_sine(size, rounded - x.rounder() - 0.5, rounded);
}

Number with_huge_angles(Op op, const Number& x, double bound, const Number& result) {
  const double limit = reduction_for(x).limit;
  if (2 * bound < limit) return result;
  return unless_rare(limit < abs(x), info(op).name, result,
                     [&] { return x.with(call_library(x.builder(), op, x.value())); });
}

}  // namespace tenloom::loops::math
