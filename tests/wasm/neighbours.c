/* A host whose signals, floating-point mode and stack are its own. */
#include <assert.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "neighbours.h"

enum { FLUSH_TO_ZERO = 1 << 24, ROUND_UP = 1 << 22, MODE_BITS = 0x03c00000, WASI_EPIPE = 64 };

static armlet_wasm_status flush(void *context, armlet_wasm_instance *caller, armlet_wasm_value *values) {
    assert((__builtin_arm_get_fpscr() & MODE_BITS) == ROUND_UP);
    __builtin_arm_set_fpscr(FLUSH_TO_ZERO);
    return ARMLET_WASM_OK;
}

static void ignore(int signal) {}

static armlet_wasm_extern resolve(void *wasi, const armlet_wasm_import *import) {
    static armlet_wasm_function function = ARMLET_WASM_HOST_FUNCTION(":", flush, NULL);
    if (strcmp(import->module.text, "host") != 0) return armlet_wasi_resolve(wasi, import);
    return (armlet_wasm_extern){ARMLET_WASM_FUNCTION, &function};
}

int main(void) {
    armlet_wasm_limits limits = {.stack_size = 1 << 30, .memory_size = 1 << 20};
    armlet_wasm_store *store = armlet_wasm_store_new(&limits);
    armlet_wasi *wasi = armlet_wasi_new();
    armlet_wasm_instance *guest;
    int ends[2];
    assert(pipe(ends) == 0 && armlet_wasi_grant_stream(wasi, 1, ends[1]) && close(ends[0]) == 0);

    /* The size of the stack is found out with no file descriptor to spare. */
    struct rlimit files;
    assert(getrlimit(RLIMIT_NOFILE, &files) == 0);
    assert(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, files.rlim_max}) == 0);
    assert(armlet_wasm_instantiate(store, &neighbours_module, resolve, wasi, &guest) == ARMLET_WASM_OK);
    assert(neighbours_recurse(guest) == ARMLET_WASM_STACK_OVERFLOW);
    assert(setrlimit(RLIMIT_NOFILE, &files) == 0);

    float sum;
    __builtin_arm_set_fpscr(ROUND_UP);
    assert(neighbours_twice(guest, 0x1p-140f, &sum) == ARMLET_WASM_OK);
    assert((__builtin_arm_get_fpscr() & MODE_BITS) == FLUSH_TO_ZERO);
    assert(memcmp(&sum, &(float){0x1p-139f}, sizeof sum) == 0);

    int32_t error;
    signal(SIGPIPE, SIG_DFL);
    assert(neighbours_write(guest, &error) == ARMLET_WASM_OK && error == WASI_EPIPE);

    signal(SIGALRM, ignore);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    assert(neighbours_sleep(guest, &error) == ARMLET_WASM_OK && error == 0);
}
