// A load that is hoisted out of a branch that never runs says nothing of the memory's type.
// modes: raw:opt
#include "check.h"

long wide;
NOINLINE void elsewhere(void) { __asm__ volatile(""); }

NOINLINE long after_the_loop(int count, int tag, long *same, short *out) {
  if (count > 5) {
    elsewhere();
    wide = 7;
  } else {
    wide = 8;
  }
  *same = 1;
  short sum = 0;
  int trip = 0;
  do {
    if (tag > trip) sum = sum * sum + *(int *)&wide / tag;
  } while (++trip < count);
  if (count > 7) *out = 3;
  long seen = wide;
  *out = sum;
  return seen;
}

int main(void) {
  volatile int tag = 0, count = 2;
  long *volatile same = &wide;
  short out;
  CHECK(after_the_loop(count, tag, same, &out) == 1);
}
