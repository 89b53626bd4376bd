// All the C library that the big-endian tests have, beside the `mem*` functions.
#include <stddef.h>

int main(void);

_Noreturn void exit(int status) {
  register int code __asm__("r0") = status & 255 ? status : status != 0;
  __asm__ volatile("movs r7, #1\n svc 0" : : "r"(code));
  __builtin_unreachable();
}

_Noreturn void abort(void) { exit(134); }

_Noreturn void _start(void) { exit(main()); }

void __aeabi_unwind_cpp_pr0(void) { abort(); }
void __aeabi_unwind_cpp_pr1(void) { abort(); }

int strcmp(const char *a, const char *b) {
  while (*a && *a == *b) a++, b++;
  return (unsigned char)*a - (unsigned char)*b;
}
