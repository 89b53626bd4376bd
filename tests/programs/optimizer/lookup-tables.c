// Switches that become arithmetic, packed words and tables.
// modes: raw:opt
#include "check.h"

#define CHOOSE(name, type, key, other, a, b, c, d)                                                 \
  NOINLINE type name(key x) {                                                                      \
    switch (x) {                                                                                   \
    case -2: return a;                                                                             \
    case -1: return b;                                                                             \
    case 0: return c;                                                                              \
    case 2: return d;                                                                              \
    default: return other;                                                                         \
    }                                                                                              \
  }                                                                                                \
  static void check_##name(void) {                                                                 \
    type expected[] = {other, other, a, b, c, other, d, other, other};                             \
    for (volatile int x = -4; x <= 4; x++) CHECK(name(x) == expected[x + 4]);                      \
  }

static int first, second[3];

CHOOSE(even, int, int, 4, -5, -2, 1, 7)
CHOOSE(truths, _Bool, signed char, 0, 1, 0, 1, 1)
CHOOSE(nibbles, int, long long, 3, 7, 2, 9, 15)
CHOOSE(bytes, unsigned, short, 0, 200, 1, 255, 17)
CHOOSE(halves, short, int, 5, -1, 300, -32768, 17)
CHOOSE(pairs, long long, int, 5, -1, 1LL << 40, 3, 17)
CHOOSE(doubles, double, int, 0.5, 1.5, -2.25, 1e300, 0.0)
CHOOSE(addresses, int *, int, 0, &first, &second[2], 0, second)

int main(void) {
  check_even(), check_truths(), check_nibbles(), check_bytes();
  check_halves(), check_pairs(), check_doubles(), check_addresses();
  CHECK(nibbles(1LL << 32) == 3);
}
