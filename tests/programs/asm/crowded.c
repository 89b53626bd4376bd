// Assembly that needs nearly every register: six even pairs, or the frame pointer.
// clang-flags: -fno-omit-frame-pointer -w
// targets: not thumb1
#include "check.h"

typedef unsigned long long u64;

NOINLINE u64 exchange(u64 *p, u64 a, u64 b, u64 c, u64 d) {
  u64 first, second;
  asm volatile("ldrd %0, %H0, [%2]\n strd %3, %H3, [%2]\n strd %4, %H4, [%2, #8]\n"
               "strd %5, %H5, [%2, #16]\n strd %6, %H6, [%2, #24]\n ldrd %1, %H1, [%2, #32]"
               : "=&r"(first), "=r"(second)
               : "r"(p), "r"(a), "r"(b), "r"(c), "r"(d)
               : "memory");
  return first - second;
}

#ifdef __thumb__
#define FRAME "r7"
#else
#define FRAME "r11"
#endif

NOINLINE int successor(int x) {
  volatile int local = x;
  asm volatile("mov " FRAME ", #1; add %0, " FRAME : "+r"(x) : : FRAME);
  return x + local;
}

int main(void) {
  u64 cell[5] = {9ULL << 32, 0, 0, 0, 1};
  CHECK(exchange(cell, 1, 2, 3, 4ULL << 32) == 0x8ffffffff);
  CHECK(cell[0] == 1 && cell[1] == 2 && cell[2] == 3 && cell[3] == 4ULL << 32);
  CHECK(successor(4) == 9);
}
