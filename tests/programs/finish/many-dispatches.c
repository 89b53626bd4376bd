// On Thumb-1, copies of the dispatch must not take a leaf's branches out of their reach.
#include "check.h"

#define TEN(each, tens) \
  each(tens##0) each(tens##1) each(tens##2) each(tens##3) each(tens##4) \
  each(tens##5) each(tens##6) each(tens##7) each(tens##8) each(tens##9)
#define ALL(each) \
  TEN(each, 1) TEN(each, 2) TEN(each, 3) TEN(each, 4) TEN(each, 5) TEN(each, 6) \
  TEN(each, 7) TEN(each, 8) TEN(each, 9) TEN(each, 10) TEN(each, 11) TEN(each, 12)
#define ADDRESS(n) &&add##n,
#define HANDLER(n) \
  add##n: sum += n; \
  if (n % 8 == 0 && sum == mixed) goto done; \
  goto next;

NOINLINE unsigned run(const unsigned char *code, unsigned sum, unsigned mixed) {
  static const void *const handlers[] = {ALL(ADDRESS)};
  goto next;
  ALL(HANDLER)
next:
  mixed = (mixed << 3) ^ (mixed >> 5) ^ sum;
  goto *handlers[*code++];
done:
  return sum + (mixed == 0);
}

int main(void) {
  static const unsigned char add_128[] = {118}, add_16[] = {6};
  CHECK(run(add_128, 1, 16) == 129);
  CHECK(run(add_16, 3, 2) == 19);
}
