// What Linux's and glibc's headers do with exclusives, barriers and system calls.
// targets: arm thumb v8
#include <stdint.h>
#include <unistd.h>
#include "check.h"

NOINLINE static int64_t add_return(int64_t step, int64_t *counter) {
  int64_t result;
  unsigned long failed;
  __asm__ volatile("@ add_return\n"
                   "1: ldrexd %0, %H0, [%3]\n"
                   "   adds %Q0, %Q0, %Q4\n"
                   "   adc %R0, %R0, %R4\n"
                   "   strexd %1, %0, %H0, [%3]\n"
                   "   teq %1, #0\n"
                   "   bne 1b\n"
                   "   dmb ish"
                   : "=&r"(result), "=&r"(failed), "+Qo"(*counter) : "r"(counter), "r"(step) : "cc");
  return result;
}

NOINLINE static int compare_exchange(int *place, int old, int new) {
  int found, failed;
  do {
    __asm__ volatile("ldrex %1, [%3]; mov %0, #0; teq %1, %4; it eq; strexeq %0, %5, [%3]"
                     : "=&r"(failed), "=&r"(found), "+Qo"(*place)
                     : "r"(place), "Ir"(old), "r"(new) : "cc");
  } while (failed);
  return found;
}

NOINLINE static int process_number(void) {
  register int result __asm__("r0");
  __asm__ volatile("mov ip, r7; mov r7, %1; swi 0x0 @ syscall\n mov r7, ip"
                   : "=r"(result) : "I"(20) : "ip", "memory");
  return result;
}

int main(void) {
  int64_t counter = 0xffffffff;
  CHECK(add_return(0x100000001, &counter) == 0x200000000 && counter == 0x200000000);
  int place = 5;
  CHECK(compare_exchange(&place, 4, 9) == 5 && compare_exchange(&place, 5, 9) == 5 && place == 9);
  CHECK(process_number() == getpid());
  void *thread;
  __asm__("mrc p15, 0, %0, c13, c0, 3" : "=r"(thread));
  CHECK(thread == __builtin_thread_pointer());
  return 0;
}
