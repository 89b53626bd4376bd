// It overwrites every register, and the frame saves only those that the core has.
#include "check.h"

static void *buffer[5];

NOINLINE void leave(void) { __builtin_longjmp(buffer, 1); }

NOINLINE int jumped(void) {
  if (__builtin_setjmp(buffer)) return 7;
  leave();
  return 0;
}

int main(void) { CHECK(jumped() == 7); }
