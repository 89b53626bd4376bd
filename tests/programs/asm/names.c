// What the names and arguments of assembly stand for at each place.
// targets: not thumb1
#include <string.h>
#include "check.h"

#pragma GCC visibility push(hidden)
extern const unsigned char bytes[];
extern const unsigned char *const moved;
#pragma GCC visibility pop

__asm__(".set LEVEL, 1\n scratch .req r3\n"
        ".pushsection .rodata; .globl bytes, moved; .hidden bytes, moved\n"
        "bytes: .byte 'a', ',', 'b'\n"
        ".irp n, 1 2; .byte \\n; .endr\n"
        ".irpc n, \"34\"; .byte \\n; .endr\n"
        ".uleb128 300; .sleb128 -65\n"
        ".data; .p2align 2; .set place, 5; .set place, bytes; moved: .long place\n"
        ".popsection\n");

NOINLINE static int levels(void) {
  int sum;
  __asm__ volatile("mov scratch, #LEVEL; .set LEVEL, LEVEL + 10; b .request; .request: add %0, scratch, #LEVEL"
                   : "=r"(sum) : : "r3");
  return sum;
}

// As glibc renames the calls that the compiler makes.
size_t length_of(const char *);
__asm__("length_of = strlen");

int main(void) {
  CHECK(memcmp(bytes, "a,b\1\2\3\4\xac\2\xbf\x7f", 11) == 0);
  CHECK(moved == bytes);
  CHECK(levels() == 12);
  CHECK(length_of("four") == 4);
  return 0;
}
