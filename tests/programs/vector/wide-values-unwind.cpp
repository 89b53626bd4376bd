// Values in several parts cross calls that may unwind, switches and loops made for division.
#include "check.h"

using Wide = unsigned _BitInt(128);
using Odd = _BitInt(37);
using Bytes = unsigned char __attribute__((vector_size(32)));

NOINLINE static Odd halve(Odd a) {
  if (a % 2 != 0) throw 1;
  return a / 2;
}

NOINLINE static Wide rounds(Wide total, Odd a, Wide divisor) {
  Bytes counts = {};
  try {
    for (;;) {
      total /= divisor;
      counts += 1;
      a = halve(a);
    }
  } catch (int) {
  }
  switch (total) {
  case Wide(1) << 100: return counts[31] + a;
  case 5: return 0;
  default: return total;
  }
}

int main() {
  static volatile int shift = 100;
  CHECK(rounds(Wide(81) << shift, -8, 3) == 3);
  CHECK(rounds(Wide(27) << shift, 2, 3) == Wide(3) << 100);
  return 0;
}
