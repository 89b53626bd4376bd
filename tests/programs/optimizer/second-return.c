// What is written between the two returns of `setjmp` is there after the second.
// modes: raw:opt
#include <setjmp.h>

#include "check.h"

static jmp_buf handler;
NOINLINE void fail(void) { longjmp(handler, 1); }
NOINLINE void bump(int *p) { ++*p; }
NOINLINE int get(const int *p) { return *p; }

NOINLINE int restored(void) {
  int depth = 0;
  bump(&depth);
  int saved = depth;
  if (setjmp(handler)) {
    depth = saved;
    return get(&depth);
  }
  bump(&depth);
  fail();
  return 0;
}

struct State {
  int counts[20];
} copied;

NOINLINE int copied_again(void) {
  static int turn;
  struct State current = {0};
  bump(current.counts);
  struct State saved = current;
  setjmp(handler);
  copied = saved;
  if (turn++) return copied.counts[0];
  bump(current.counts);
  fail();
  return 0;
}

NOINLINE int through_restrict(int *restrict p) {
  *p = 1;
  if (setjmp(handler)) return *p;
  *p = 2;
  fail();
  return 0;
}

int main(void) {
  int place;
  CHECK(restored() == 1);
  CHECK(copied_again() == 1);
  CHECK(through_restrict(&place) == 2);
}
