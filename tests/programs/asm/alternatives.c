// Operands that may be in a register or in memory, and labels as constants.
// targets: not thumb1
#include "check.h"

typedef float Lanes __attribute__((vector_size(16)));
typedef short Half __attribute__((vector_size(8)));

NOINLINE int third_lane(Lanes lanes, Half half) {
  int bits;
  asm volatile("" : : "r,m"(half) : "memory");
  asm("add %0, %m1, #8; ldr %0, [%0]" : "=r,r"(bits) : "r,m"(lanes));
  return bits;
}

NOINLINE void set(short *half, long long *pair) {
  asm("mov %0, #7" : "=rm"(*half));
  asm("mov %Q0, #1; mov %R0, #2" : "=g"(*pair));
}

NOINLINE int is_same_label(int way) {
  static void *const labels[] = {&&first, &&second};
  unsigned named;
  asm("adr %0, %c1" : "=r"(named) : "i"(&&second));
  goto *labels[way];
first:
  return 5;
second:
  return (named | 1) == ((unsigned)labels[way] | 1);
}

NOINLINE int jumps_to_constant(int x) {
  asm goto("cmp %0, #0; beq %c1" : : "r"(x), "i"(&&zero) : "cc" : zero);
  return x;
zero:
  return 9;
}

int main(void) {
  CHECK(third_lane((Lanes){0, 0, 1, 0}, (Half){1}) == 0x3f800000);
  short halves[2] = {0, 3};
  long long pair;
  set(halves, &pair);
  CHECK(halves[0] == 7 && halves[1] == 3 && pair == 0x200000001);
  CHECK(is_same_label(0) == 5 && is_same_label(1) == 1);
  CHECK(jumps_to_constant(0) == 9 && jumps_to_constant(4) == 4);
}
