// Tests of a bit count, and choices on several comparisons.
#include "check.h"

NOINLINE int has_one(unsigned x) { return __builtin_popcount(x) == 1; }
NOINLINE int has_several(unsigned x) { return __builtin_popcount(x) > 1; }
NOINLINE int any(unsigned a, unsigned b, int c, int d) { return (a < 3 | b > 9 | c < d) ? -42 : d; }
NOINLINE int all(unsigned a, unsigned b, int c, int d) { return (a < 3 & b > 9 & c < d) ? c : 7; }

int main(void) {
  static const unsigned words[] = {0, 1, 2, 3, 0x80000000, 0x80000001, 0xffffffff};
  static const int counts[] = {0, 1, 1, 2, 1, 2, 32};
  for (int at = 0; at < 7; at++)
    if (has_one(words[at]) != (counts[at] == 1) || has_several(words[at]) != (counts[at] > 1)) return 1;
  for (int held = 0; held < 8; held++) {
    unsigned a = held & 1 ? 2 : 3, b = held & 2 ? 10 : 9;
    int c = held & 4 ? -1 : 5;
    if (any(a, b, c, 5) != (held ? -42 : 5) || all(a, b, c, 5) != (held == 7 ? c : 7)) return 2;
  }
  return 0;
}
