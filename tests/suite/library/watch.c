// Preloaded, this reports each cache flush. QEMU runs new code rightly without one, and leaves the
// call out of its own trace.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <sys/syscall.h>

typedef long Call(long number, long a, long b, long c, long d, long e, long f);

long syscall(long number, long a, long b, long c, long d, long e, long f) {
    if (number == __ARM_NR_cacheflush && b > a) printf("cacheflush(%#010lx)\n", a);
    return ((Call *)dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
}
