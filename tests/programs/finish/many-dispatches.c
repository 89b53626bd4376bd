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
  if (n % 8 == 0 && sum >= limit) goto done; \
  goto next;

NOINLINE unsigned run(const unsigned char *code, unsigned sum, unsigned limit) {
  static const void *const handlers[] = {ALL(ADDRESS)};
  goto next;
  ALL(HANDLER)
next:
  goto *handlers[*code++];
done:
  return sum;
}

int main(void) {
  static const unsigned char code[] = {0, 119, 6, 55, 118};
  CHECK(run(code, 1, 200) == 1 + 10 + 129 + 16 + 65 + 128);
}
