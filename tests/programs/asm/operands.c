// Constraints and modifiers of inline assembly, on every core.
// targets: not thumb1
#include <stdint.h>
#include "check.h"

int table[4] = {10, 20, 30, 40};

NOINLINE static uint32_t early_clobber(uint32_t a, uint32_t b) {
  uint32_t result;
  __asm__("mov %0, #1\n\tadd %0, %0, %1\n\tadd %0, %0, %2" : "=&r"(result) : "r"(a), "r"(b));
  return result;
}

NOINLINE static uint64_t add_wide(uint64_t a, uint64_t b) {
  __asm__("adds %Q0, %Q0, %Q1; adc %R0, %R0, %R1" : "+&r"(a) : "r"(b) : "cc");
  return a;
}

NOINLINE static uint64_t load_pair(const uint64_t *from) {
  uint64_t value;
  __asm__("ldrd %0, %H0, %1" : "=r"(value) : "Q"(*from));
  return value;
}

NOINLINE static uint64_t bits_of(double value) {
  uint64_t bits;
  __asm__("mov %Q0, %Q1; mov %R0, %R1" : "=&r"(bits) : "r"(value));
  return bits;
}

NOINLINE static int minimum(int a, int b) {
  __asm__("cmp %0, %1\n\tit gt\n\tmovgt %0, %1" : "+r"(a) : "r"(b) : "cc");
  return a;
}

NOINLINE static int in_named_registers(int a, int b) {
  register int first __asm__("r4") = a;
  register int second __asm__("r0") = b;
  register int result __asm__("ip");
  __asm__(".ifnc %0%1%2, r12r4r0; .err; .endif\n\tsub ip, r4, r0"
          : "=r"(result) : "r"(first), "r"(second));
  return result;
}

NOINLINE static int survives_clobbers(int a, int b) {
  __asm__ volatile(".irp reg, r0, r1, r2, r3, r4, r5, r8, ip, lr\n mov \\reg, #0\n.endr"
                   ::: "r0", "r1", "r2", "r3", "r4", "r5", "r8", "ip", "lr");
  return a - b;
}

static inline __attribute__((always_inline)) int sum_to(int count) {
  int sum = 0;
  __asm__("b 2f\n1: add %0, %1\nloop%=: sub %1, #1\n2: cmp %1, #0\n bne 1b"
          : "+r"(sum), "+r"(count) :: "cc");
  return sum;
}

NOINLINE static int classify(int value) {
  __asm__ goto("cmp %0, #0; blt %l1; beq %l2" :: "r"(value) : "cc" : negative, zero);
  return 1;
negative:
  return -1;
zero:
  return 0;
}

NOINLINE static int doubled_unless_overflow(int value) {
  int twice;
  __asm__ goto("adds %0, %1, %1; bvs %l2" : "=r"(twice) : "r"(value) : "cc" : overflowed);
  return twice;
overflowed:
  return twice + 1;
}

int main(void) {
  CHECK(early_clobber(20, 300) == 321);
  CHECK(add_wide(0x1ffffffffull, 0x200000002ull) == 0x400000001ull);
  uint64_t wide = 0x1122334455667788ull;
  CHECK(load_pair(&wide) == 0x1122334455667788ull);
  CHECK(bits_of(1.0) == 0x3ff0000000000000ull);
  CHECK(minimum(3, -4) == -4 && minimum(3, 4) == 3);
  CHECK(in_named_registers(50, 8) == 42);
  CHECK(survives_clobbers(9, 2) == 7);
  CHECK(sum_to(4) == 10 && sum_to(100) == 5050);
  CHECK(classify(-5) == -1 && classify(0) == 0 && classify(5) == 1);
  CHECK(doubled_unless_overflow(21) == 42 && doubled_unless_overflow(INT32_MIN) == 1);

  int a, b;
  __asm__("mov %0, %2; mvn %1, #%B3" : "=r"(a), "=r"(b) : "rI"(255), "K"(-256));
  CHECK(a == 255 && b == -256);
  __asm__("mov %0, %1" : "=r"(a) : "rI"(0x12345));
  CHECK(a == 0x12345);
  __asm__("ldr %0, =0x12345678 + %c1" : "=r"(a) : "i"(8));
  CHECK(a == 0x12345680);
  __asm__("ldr %1, %0; add %1, #5; str %1, %0" : "+m"(table[2]), "=&r"(a));
  CHECK(table[2] == 35);
  __asm__("adr %1, 1f; ldr %0, 1f; add %0, %1; b 2f; .align 2; 1: .word %c2 - .; 2:"
          : "=&r"(a), "=&r"(b) : "i"(&table[1]));
  CHECK((int *)a == &table[1]);
  __asm__("adr %1, 1f; ldr %0, 1f; add %0, %1; b 2f; .align 2; 1: .word %c2 - .; 2:"
          : "=&r"(a), "=&r"(b) : "i"((int)&table[3] - 4));
  CHECK((int *)a == &table[2]);

  register char *stack __asm__("sp");
  char *top;
  __asm__ volatile("mov %0, %1" : "=r"(top) : "r"(stack));
  CHECK(top <= (char *)&wide && (char *)&wide - top < 4096);

#ifdef __ARM_FP
  float single = 1.5f;
  double twice = 2.25;
  __asm__("vadd.f32 %0, %0, %0" : "+t"(single));
  __asm__("vmul.f64 %P0, %P1, %P1" : "=w"(twice) : "w"(twice) : "d0", "d8");
  __asm__("vcvt.s32.f32 %0, %1" : "=t"(a) : "t"(single));
  CHECK(single == 3.0f && twice == 5.0625 && a == 3);
#endif
#ifdef __ARM_NEON
  typedef int lanes __attribute__((vector_size(16)));
  lanes vector;
  __asm__("vld1.32 {%e0, %f0}, [%1]; vadd.u32 %q0, %q0, %q0; vswp %e0, %f0"
          : "=w"(vector) : "r"(table), "m"(table));
  CHECK(vector[0] == 70 && vector[3] == 40);
#endif
  return 0;
}
