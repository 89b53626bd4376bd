// It overwrites every register, and the frame saves only those that the core has.
#include "check.h"

static void *buffer[5];

NOINLINE void leave(void) {
  __asm__ volatile("movs r6, #0" : : : "r6", "cc");
  __builtin_longjmp(buffer, 1);
}

NOINLINE int jumped(void) {
  if (__builtin_setjmp(buffer)) return 7;
  leave();
  return 0;
}

// Its locals are reached through a base pointer, which the jump does not restore.
NOINLINE int realigned(int size) {
  _Alignas(32) volatile int kept = size;
  volatile char array[size];
  array[0] = 2;
  if (__builtin_setjmp(buffer)) return kept + array[0];
  leave();
  return 0;
}

int main(void) {
  CHECK(jumped() == 7);
  CHECK(realigned(40) == 42);
}
