// The hooks see each entry and exit, with the function and its caller. A trap calls its function.
// clang-flags: -finstrument-functions-after-inlining -ftrap-function=stop
// targets: arm thumb thumb1
#include <unistd.h>
#include "check.h"

#define HOOK __attribute__((no_instrument_function))
static volatile int depth, deepest;
static void *volatile last, *volatile last_site;

HOOK void __cyg_profile_func_enter(void *function, void *site) {
  last = function, last_site = site;
  if (++depth > deepest) deepest = depth;
}
HOOK void __cyg_profile_func_exit(void *function, void *site) { depth--; }
HOOK void stop(void) { _exit(0); }

NOINLINE int leaf(int x) { return last == leaf && last_site == __builtin_return_address(0) ? x : -1; }
NOINLINE int middle(int x) { return x ? leaf(x) : 0; }
volatile int five = 5;

HOOK int main(void) {
  CHECK(middle(five) == 5);
  CHECK(depth == 0 && deepest == 2);
  __builtin_trap();
}
