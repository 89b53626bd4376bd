// An overrun reaches __stack_chk_fail, and a call that stays within its buffer does not.
// clang-flags: -fstack-protector-strong

#include <stdlib.h>

static volatile int expected;

void __stack_chk_fail(void) { _Exit(expected ? 0 : 1); }

__attribute__((noinline)) static int fill(int count) {
    volatile char buffer[8];
    volatile char *volatile at = buffer;
    for (int i = 0; i < count; i++) at[i] = 'x';
    return buffer[0];
}

int main(void) {
    if (fill(8) != 'x') return 2;
    expected = 1;
    fill(24);
    return 3;
}
