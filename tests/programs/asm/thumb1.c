// Inline assembly in Thumb-1: its own constraints, high registers, and flags that it destroys.
// targets: thumb1
#include "check.h"

volatile int three = 3;

NOINLINE int constants(int x) {
  __asm__("adds %0, %1\n subs %0, %0, %2\n lsls %0, %0, %3" : "+l"(x) : "I"(200), "L"(7), "N"(2) : "cc");
  return x;
}

NOINLINE int through_high(int x, int y) {
  __asm__("add %0, %1" : "+h"(x) : "r"(y));
  return x;
}

NOINLINE int in_named_registers(int x) {
  register int first __asm__("r8") = x + 1000;
  register int second __asm__("r12") = 77777;
  __asm__("add %0, %1" : "+r"(first) : "r"(second));
  return first;
}

NOINLINE int from_memory(const int *words) {
  int local = words[40], sum, other;
  __asm__("ldr %0, %2\n ldr %1, %3\n adds %0, %1" : "=&l"(sum), "=&l"(other) : "m"(words[100]), "m"(local) : "cc");
  return sum;
}

NOINLINE int clobbers_all(int x) {
  __asm__ volatile("movs r4, #0\n mov r8, r4\n mov r9, r4\n mov r10, r4\n mov r11, r4\n ldr r5, =0x12345678"
                   : : : "r4", "r5", "r8", "r9", "r10", "r11", "cc");
  return x;
}

int main(void) {
  static int words[101] = {[40] = 4, [100] = 10};
  register int kept __asm__("r10") = three;
  __asm__ volatile("" : "+r"(kept));
  CHECK(constants(three) == 784);
  CHECK(through_high(three, 4) == 7);
  CHECK(in_named_registers(three) == 78780);
  CHECK(from_memory(words) == 14);
  CHECK(clobbers_all(three) == 3);
  CHECK(kept == 3);
}
