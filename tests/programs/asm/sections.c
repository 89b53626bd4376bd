// Assembly outside functions, naked functions, and inline assembly that fills other sections.
// targets: not thumb1
#include <stdint.h>
#include "check.h"

int from_c(int value) { return 3 * value; }
#pragma GCC visibility push(hidden)
int thrice_plus_one(int value), alias_of_it(int value);
extern const char greeting[];
extern int counter;

__asm__(".macro function name\n .globl \\name; .type \\name, %function; .p2align 2\n\\name:\n.endm\n"
        ".macro bump reg\n add \\reg, \\reg, #STEP\n.endm\n"
        ".equ STEP, 1\n"
        ".pushsection .text.own, \"ax\", %progbits\n"
        "function thrice_plus_one\n"
        "  push {r4, lr}; bl from_c; bump r0; pop {r4, pc}\n"
        "  .size thrice_plus_one, . - thrice_plus_one\n"
        ".globl alias_of_it; .set alias_of_it, thrice_plus_one\n"
        ".section .rodata; .hidden greeting; .globl greeting\n"
        "greeting: .asciz \"hi; @you\"\n"
        ".popsection\n"
        ".hidden counter, alias_of_it; .comm counter, 4, 4\n");

__attribute__((naked, noinline)) static int difference(int a, int b) {
  __asm__("sub r0, r0, r1; bx lr");
}

// As Linux's exception table: each entry is relative to itself.
struct entry {
  int32_t start, fixup;
  uint16_t size, tag;
};
extern const struct entry __start_entries[], __stop_entries[];
#pragma GCC visibility pop

#define MARKED(value, tag)                                                       \
  __asm__ volatile("1: bump %0\n2:\n"                                            \
                   ".pushsection .text.fixup, \"ax\"; .p2align 2\n"              \
                   "3: add %0, %0, #100; b 2b\n.popsection\n"                    \
                   ".pushsection entries, \"a\"; .p2align 2\n"                   \
                   ".long 1b - ., 3b - .; .short 2b - 1b, %c1\n.popsection\n"    \
                   "cmp %0, #8; bne 4f; b 3b; 4:"                                \
                   : "+r"(value) : "i"(tag) : "cc")

NOINLINE static int marked(int value) {
  MARKED(value, 77);
  return value;
}

int main(void) {
  int (*volatile pointer)(int) = alias_of_it;
  CHECK(thrice_plus_one(4) == 13 && pointer(5) == 16);
  CHECK(greeting[2] == ';' && greeting[4] == '@' && greeting[8] == 0);
  CHECK(counter++ == 0);
  CHECK(difference(50, 8) == 42);

  CHECK(marked(1) == 2 && marked(7) == 108);
  const struct entry *entry = __start_entries;
  CHECK(__stop_entries - entry == 1 && entry->tag == 77 && entry->size == 4);
  uintptr_t start = (uintptr_t)&entry->start + entry->start;
  CHECK(start - ((uintptr_t)marked & ~1u) < 64);
  return 0;
}
