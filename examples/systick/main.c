// Sleeps between SysTick interrupts, while a sum is kept in registers across them.
#include <stdint.h>
#include <stdio.h>

struct SysTick {
  uint32_t control, reload, current;
};

#define SYSTICK ((volatile struct SysTick *)0xe000e010)

enum { ENABLE = 1, INTERRUPT = 2, CORE_CLOCK = 4, TICKS = 10 };

static volatile unsigned ticks;
static volatile float level = 1;

__attribute__((interrupt)) void systick_handler(void) {
  level *= 1.5f;
  if (++ticks == TICKS) SYSTICK->control = 0;
}

// With interrupts masked, `wfi` still wakes, and no tick can slip in between the test and the sleep.
static void wait_for_tick(unsigned tick) {
  for (int done = 0; !done;) {
    __asm__ volatile("cpsid i" ::: "memory");
    done = ticks >= tick;
    if (!done) __asm__ volatile("wfi");
    __asm__ volatile("cpsie i\n isb" ::: "memory");
  }
}

int main(void) {
  SYSTICK->reload = 25000;
  SYSTICK->current = 0;
  SYSTICK->control = ENABLE | INTERRUPT | CORE_CLOCK;

  float sum = 0;
  for (unsigned tick = 1; tick <= TICKS; tick++) {
    wait_for_tick(tick);
    sum += tick * 0.25f;
  }
  printf("%u ticks, level %.3f, sum %.2f\n", TICKS, level, sum);
  return ticks < TICKS;
}
