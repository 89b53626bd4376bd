// A load is hoisted out of its guard only if the address is sure to have the alignment that it claims.
// modes: raw:opt
#include <stdint.h>

#include "check.h"

typedef double __attribute__((may_alias)) AnyDouble;
struct Bytes {
  char bytes[8];
};

NOINLINE double sum(const Bytes &given, int count) {
  double total = 0;
  for (int i = 0; i < count; i++)
    total += (uintptr_t)&given % 8 == 0 ? *(const AnyDouble *)&given : given.bytes[i & 7];
  return total;
}

struct alignas(8) {
  char tag;
  Bytes odd;
} record = {0, {{1}}};
volatile int count = 8;

int main() { CHECK(sum(record.odd, count) == 1); }
