// An operand that is read and written, and may be in memory, gets a register if it may have one.
// Otherwise the memory must hold the input.
// targets: not thumb1
#include "check.h"

NOINLINE int kept(int x) {
  x += 2;
  asm volatile("" : "+X"(x) : : "memory");
  return x;
}

struct __attribute__((packed)) odd {
  char byte;
  long long pair;
  short half;
  char guard;
};

NOINLINE void change(struct odd *odd, int step) {
  asm("add %0, %0, %2; add %1, %1, %2" : "+rm"(odd->half), "+g"(odd->byte) : "r"(step));
  asm("adds %Q0, %Q0, %1; adc %R0, %R0, #0" : "+rm"(odd->pair) : "r"(step) : "cc");
}

NOINLINE void narrow(struct odd *odd, int wide) {
  asm("" : "=rm"(odd->half) : "0"(wide));
}

NOINLINE float negated(float x) {
  asm("eor %0, %0, #0x80000000" : "+rm"(x));
  return x;
}

NOINLINE int counted(int x) {
  asm goto("subs %0, %0, #1; beq %l[zero]" : "+rm"(x) : : "cc" : zero);
  return x;
zero:
  return x + 100;
}

int main(void) {
  CHECK(kept(40) == 42);
  struct odd odd = {1, 0x1ffffffff, -1, 9};
  change(&odd, 3);
  CHECK(odd.byte == 4 && odd.pair == 0x200000002 && odd.half == 2 && odd.guard == 9);
  narrow(&odd, 0x70005);
  CHECK(odd.half == 5 && odd.guard == 9);
  CHECK(negated(1.5f) == -1.5f);
  CHECK(counted(5) == 4 && counted(1) == 100);
}
