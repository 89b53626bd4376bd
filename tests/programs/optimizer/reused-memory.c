// A store may give allocated memory another type, and a slot that lives again has lost its contents.
// modes: raw:opt
#include "check.h"

NOINLINE int read_between_types(void *p, int *same) {
  *(int *)p = 42;
  int seen = *same;
  *(float *)p = 1.0f;
  return seen;
}

NOINLINE void put_back(int *p, float *same) {
  int saved = *p;
  *same = 1.0f;
  *p = saved;
}

NOINLINE long retype(long *as_long, int *as_int, void *p) {
  *as_long = 1;
  *as_int = 2;
  int held = *(int *)p;
  *(long *)p = held;
  return *as_long;
}

NOINLINE void set(int *p) { *(volatile int *)p = 42; }
NOINLINE int get(int *p) { return *(volatile int *)p; }

NOINLINE int across_lifetimes(int which, int i, int j) {
  int saved = 0, sum = 0;
  for (int trip = 0; trip < 2; trip++) {
    {
      int a[4], b[4], *p = which ? a : b;
      if (trip == 0) set(p);
      else *p = saved;
      sum += get(p);
      saved = *p;
    }
    int other[4];
    other[i] = 7;
    sum += other[j];
  }
  return sum;
}

int main(void) {
  void *volatile p = calloc(1, 4);
  CHECK(read_between_types(p, p) == 42);
  *(int *)p = 42;
  put_back(p, p);
  CHECK(get(p) == 42);
  CHECK(retype(p, p, p) == 2);
  volatile int zero = 0, one = 1;
  CHECK(across_lifetimes(zero, zero, zero) == 98 && across_lifetimes(one, zero, zero) == 98);
}
