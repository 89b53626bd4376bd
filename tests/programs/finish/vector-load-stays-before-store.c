// A partial vector load is used on one path only, but must not follow the store down to it.
#include "check.h"

typedef unsigned char bytes __attribute__((vector_size(4), may_alias));

NOINLINE void double_and_clear(unsigned *word, bytes *out, int wanted) {
  bytes old = *(bytes *)word;
  *word = 0;
  asm volatile("" : : : "memory");
  if (wanted) *out = old + old;
}

int main(void) {
  unsigned word = 0x01020304, doubled = 0;
  double_and_clear(&word, (bytes *)&doubled, 1);
  CHECK(word == 0 && doubled == 0x02040608);
}
