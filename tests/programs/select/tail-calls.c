// Tail calls that rearrange the stack arguments, and that would overflow the stack as plain calls.
#include "check.h"

#define MUST __attribute__((musttail))
#define ROUNDS 3000000

struct Big { int words[20]; };

NOINLINE long long rotate(int n, int a, long long b, int c, double d, int e, long long f) {
  if (n == 0) return a + 10 * c + 100 * e + 1000 * b + 10000 * f + (long long)d;
  MUST return rotate(n - 1, c, f, e, d + 1, a, b);
}

static int (*volatile next)(int, int, int, int, int, int);
NOINLINE int indirect(int n, int a, int b, int c, int d, int e) {
  if (n == 0) return a + b + c + 10 * d + 100 * e;
  MUST return next(n - 1, a, b, c, e, d);
}

NOINLINE int swap_copies(int n, struct Big a, struct Big b) {
  if (n == 0) return a.words[0] + a.words[19] - b.words[0] - b.words[19];
  MUST return swap_copies(n - 1, b, a);
}

NOINLINE int last(int a, int b, int c, int d, int e) { return a + b + c + d + 100 * e; }
NOINLINE int fewer(int a, int b, int c, int d, int e, int f) { return last(a, b, c, e, f); }

int main(void) {
  CHECK(rotate(ROUNDS + 1, 1, 4, 2, 0, 3, 5) == 2 + 30 + 100 + 5000 + 40000 + ROUNDS + 1);
  next = indirect;
  CHECK(indirect(ROUNDS + 1, 1, 2, 3, 4, 5) == 6 + 50 + 400);
  struct Big a = {{1, [19] = 20}}, b = {{300, [19] = 4000}};
  CHECK(swap_copies(100001, a, b) == 4279);
  CHECK(fewer(1, 2, 3, 4, 5, 6) == 611);
  return 0;
}
