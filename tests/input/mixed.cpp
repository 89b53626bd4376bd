// A little of everything that clang writes. It is compiled, and never run.

#include <stdarg.h>

struct Large { int words[40]; };
struct Floats { float x, y; };
struct Guard { ~Guard(); };
extern "C" int sink(Large, Floats, long long, ...);

thread_local int failures;
long long total;
const char *const names[] = {"one", "two" + 1, nullptr};
inline int shared_counter() { static int count; return ++count; }
__attribute__((constructor(200), used)) static void early() { shared_counter(); }

int variadic(int count, ...) {
    va_list list;
    va_start(list, count);
    double first = va_arg(list, double);
    va_end(list);
    try {
        Guard guard;
        if (__builtin_expect(count, 0)) throw first;
        sink({}, {1.5f, 2}, first, count);
    } catch (double) {
        failures++;
    }
    return __atomic_fetch_add(&total, count, __ATOMIC_ACQUIRE) > 3;
}

int jumps(int which, short *samples) {
    static void *table[] = {&&first, &&second};
    asm goto("b %l0" :::: second);
    goto *table[which];
first:
    for (int i = 0; i < 64; i++) samples[i] = samples[i] * which >> 3;
second:
    switch (samples[0]) {
    case 1: case 5: return shared_counter();
    case 9: return failures;
    default: return 0;
    }
}

int strict(double a, float b) {
#pragma STDC FENV_ACCESS ON
    return a < b ? (int)(a * b) : __builtin_isnormal(a);
}

register unsigned stack_pointer asm("sp");
unsigned stack() { return stack_pointer; }

extern "C" void *resolver() { return (void *)stack; }
extern "C" void *same_resolver() __attribute__((alias("resolver")));
unsigned chosen() __attribute__((ifunc("resolver")));
