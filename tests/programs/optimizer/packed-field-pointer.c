// A pointer to a packed field claims an alignment that the field lacks. Where the address is known, or
// comes from memory, no instruction that faults on it is used.
// modes: raw:opt
#include "check.h"

struct __attribute__((packed, aligned(4))) {
  char tag;
  long long wide;
} record;
volatile long long given = 0x1122334455667788;
long long *volatile kept;

int main(void) {
  long long *field = (void *)((char *)&record + 1);
  *field = given;
  __asm__ volatile("" ::: "memory");
  CHECK(*field == 0x1122334455667788 && record.tag == 0);

  kept = field;
  *kept = given + 1;
  __asm__ volatile("" ::: "memory");
  CHECK(*kept == 0x1122334455667789);
}
