/* WASI preview 1: the table of functions, and those for arguments, clocks and the process. */
#include "wasi.h"

#include <poll.h>
#include <sched.h>
#include <sys/random.h>

/* WASI numbers its errors in this order, from 1. */
static const short errors[] = {
    E2BIG, EACCES, EADDRINUSE, EADDRNOTAVAIL, EAFNOSUPPORT, EAGAIN, EALREADY, EBADF, EBADMSG, EBUSY,
    ECANCELED, ECHILD, ECONNABORTED, ECONNREFUSED, ECONNRESET, EDEADLK, EDESTADDRREQ, EDOM, EDQUOT, EEXIST,
    EFAULT, EFBIG, EHOSTUNREACH, EIDRM, EILSEQ, EINPROGRESS, EINTR, EINVAL, EIO, EISCONN, EISDIR, ELOOP,
    EMFILE, EMLINK, EMSGSIZE, EMULTIHOP, ENAMETOOLONG, ENETDOWN, ENETRESET, ENETUNREACH, ENFILE, ENOBUFS,
    ENODEV, ENOENT, ENOEXEC, ENOLCK, ENOLINK, ENOMEM, ENOMSG, ENOPROTOOPT, ENOSPC, ENOSYS, ENOTCONN, ENOTDIR,
    ENOTEMPTY, ENOTRECOVERABLE, ENOTSOCK, ENOTSUP, ENOTTY, ENXIO, EOVERFLOW, EOWNERDEAD, EPERM, EPIPE, EPROTO,
    EPROTONOSUPPORT, EPROTOTYPE, ERANGE, EROFS, ESPIPE, ESRCH, ESTALE, ETIMEDOUT, ETXTBSY, EXDEV, ENOTGRANTED,
};

static uint32_t error_number(int error) {
    for (uint32_t n = 0; error && n < sizeof errors / sizeof *errors; n++)
        if (errors[n] == error) return n + 1;
    return error ? error_number(EIO) : 0;
}

/* Arguments and variables */

static bool add_string(struct strings *strings, const char *string) {
    size_t size = strlen(string) + 1;
    char *bytes = realloc(strings->bytes, strings->size + size);
    if (!bytes) return false;
    memcpy(bytes + strings->size, string, size);
    *strings = (struct strings){bytes, strings->count + 1, strings->size + size};
    return true;
}

static int put_sizes(const struct call *call, const struct strings *strings) {
    BYTES_AT(count, 0, 4);
    BYTES_AT(size, 1, 4);
    put32(count, strings->count);
    put32(size, strings->size);
    return 0;
}

static int put_strings(const struct call *call, const struct strings *strings) {
    BYTES_AT(pointers, 0, 4ull * strings->count);
    BYTES_AT(bytes, 1, 1ull * strings->size);
    for (uint32_t at = 0; at < strings->size; at += strlen(strings->bytes + at) + 1, pointers += 4)
        put32(pointers, U32(1) + at);
    if (strings->size) memcpy(bytes, strings->bytes, strings->size);
    return 0;
}

static HANDLER(args_sizes_get) { return put_sizes(call, &call->wasi->arguments); }
static HANDLER(args_get) { return put_strings(call, &call->wasi->arguments); }
static HANDLER(environ_sizes_get) { return put_sizes(call, &call->wasi->variables); }
static HANDLER(environ_get) { return put_strings(call, &call->wasi->variables); }

/* Clocks */

static int ask_clock(int ask(clockid_t, struct timespec *), uint32_t id, uint64_t *answer) {
    static const clockid_t clocks[] = {CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID, CLOCK_THREAD_CPUTIME_ID};
    struct timespec time;
    if (id >= sizeof clocks / sizeof *clocks) return EINVAL;
    if (ask(clocks[id], &time) != 0) return errno;
    *answer = nanoseconds(time);
    return 0;
}

static int put_clock(const struct call *call, int ask(clockid_t, struct timespec *), int result) {
    BYTES_AT(out, result, 8);
    uint64_t answer = 0;
    int error = ask_clock(ask, U32(0), &answer);
    put64(out, answer);
    return error;
}

static HANDLER(clock_res_get) { return put_clock(call, clock_getres, 1); }
static HANDLER(clock_time_get) { return put_clock(call, clock_gettime, 2); }

enum { EVENT_CLOCK, EVENT_READ, EVENT_WRITE, SUBSCRIPTION_SIZE = 48, EVENT_SIZE = 32 };

struct subscription {
    uint64_t tag, wait;
    uint8_t kind;
    int error;
};

/* A clock gets its `wait`, and a file its `watch`. */
static int subscribe(armlet_wasi *wasi, const uint8_t *from, struct subscription *to, struct pollfd *watch) {
    *to = (struct subscription){get64(from), UINT64_MAX, from[8], 0};
    *watch = (struct pollfd){.fd = -1, .events = to->kind == EVENT_READ ? POLLIN : POLLOUT};
    if (to->kind == EVENT_CLOCK) {
        uint64_t now = 0, timeout = get64(from + 24);
        bool is_absolute = from[40] & 1;
        int error = ask_clock(clock_gettime, get32(from + 16), &now);
        to->wait = !is_absolute ? timeout : timeout > now ? timeout - now : 0;
        return error;
    }
    if (to->kind > EVENT_WRITE) return EINVAL;
    struct file *file = armlet_wasi_file(wasi, get32(from + 16));
    if (file) watch->fd = file->fd;
    return file ? 0 : EBADF;
}

static uint64_t steady_time(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return nanoseconds(now);
}

/* UINT64_MAX is for ever. */
static int wait_for(const struct call *call, struct pollfd *watches, uint32_t count, uint64_t duration) {
    for (uint64_t start = steady_time(), passed = 0;; passed = steady_time() - start) {
        struct timespec left = as_timespec(passed < duration ? duration - passed : 0);
        int ready = ppoll(watches, count, duration == UINT64_MAX ? NULL : &left, NULL);
        if (!is_worth_repeating(call, ready)) return ready;
    }
}

static HANDLER(poll_oneoff) {
    uint32_t count = U32(2), happened = 0;
    BYTES_AT(in, 0, 1ull * SUBSCRIPTION_SIZE * count);
    BYTES_AT(out, 1, 1ull * EVENT_SIZE * count);
    BYTES_AT(result, 3, 4);
    if (count == 0 || count > MOST_FILES) return EINVAL;
    struct subscription subscriptions[MOST_FILES];
    struct pollfd watches[MOST_FILES];
    uint64_t soonest = UINT64_MAX;
    for (uint32_t n = 0; n < count; n++) {
        struct subscription *each = &subscriptions[n];
        each->error = subscribe(call->wasi, in + n * SUBSCRIPTION_SIZE, each, &watches[n]);
        if (each->error) each->wait = 0;
        if (each->wait < soonest) soonest = each->wait;
    }
    int ready = wait_for(call, watches, count, soonest);
    if (ready < 0) return errno;
    for (uint32_t n = 0; n < count; n++) {
        const struct subscription *each = &subscriptions[n];
        if (!watches[n].revents && each->wait > (ready ? 0 : soonest)) continue;
        uint8_t *event = memset(out + EVENT_SIZE * happened++, 0, EVENT_SIZE);
        put64(event, each->tag);
        event[8] = (uint8_t)error_number(each->error);
        event[10] = each->kind;
        /* At least one byte can be moved. */
        event[16] = (watches[n].revents & watches[n].events) != 0;
        event[24] = (watches[n].revents & POLLHUP) != 0;
    }
    put32(result, happened);
    return 0;
}

/* The process */

static HANDLER(random_get) {
    BYTES_AT(bytes, 0, U32(1));
    for (uint32_t done = 0; done < U32(1);) {
        ssize_t count = getrandom(bytes + done, U32(1) - done, 0);
        if (count < 0 && errno != EINTR) return errno;
        if (count > 0) done += (uint32_t)count;
    }
    return 0;
}

static HANDLER(sched_yield) { return (void)call, outcome(sched_yield()); }
static HANDLER(proc_raise) { return (void)call, ENOTSUP; }

/* No socket can be granted. */
static int use_socket(const struct call *call) { return armlet_wasi_file(call->wasi, U32(0)) ? ENOTSOCK : EBADF; }

/* The table */

#define ROW(name, parameters) {#name, parameters ":i", armlet_wasi_##name},
static const struct row {
    const char *name, *signature;
    wasi_handler *handler;
} rows[] = {
    FILE_FUNCTIONS(ROW)
    ROW(args_get, "ii") ROW(args_sizes_get, "ii") ROW(environ_get, "ii") ROW(environ_sizes_get, "ii")
    ROW(clock_res_get, "ii") ROW(clock_time_get, "iIi") ROW(poll_oneoff, "iiii") ROW(random_get, "ii")
    ROW(sched_yield, "") ROW(proc_raise, "i")
    {"sock_accept", "iii:i", use_socket},
    {"sock_recv", "iiiiii:i", use_socket},
    {"sock_send", "iiiii:i", use_socket},
    {"sock_shutdown", "ii:i", use_socket},
    {"proc_exit", "i:", NULL},
};
enum { ROW_COUNT = sizeof rows / sizeof *rows };

struct binding {
    armlet_wasm_function function;
    armlet_wasi *wasi;
    wasi_handler *handler;
};

static armlet_wasm_status dispatch(void *context, armlet_wasm_instance *caller, armlet_wasm_value *values) {
    struct binding *binding = context;
    if (!binding->handler) {
        binding->wasi->exit_code = (uint32_t)values[0].i32;
        return ARMLET_WASM_EXIT;
    }
    if (!caller) return ARMLET_WASM_HOST_ERROR;
    struct call call = {binding->wasi, caller->memory, values};
    values[0].i32 = (int32_t)error_number(binding->handler(&call));
    return ARMLET_WASM_OK;
}

static bool is_named(armlet_wasm_name name, const char *text) {
    return name.length == strlen(text) && memcmp(name.text, text, name.length) == 0;
}

armlet_wasm_extern armlet_wasi_resolve(void *context, const armlet_wasm_import *import) {
    armlet_wasi *wasi = context;
    armlet_wasm_extern found = {ARMLET_WASM_FUNCTION, NULL};
    for (int n = 0; n < ROW_COUNT && is_named(import->module, "wasi_snapshot_preview1"); n++)
        if (is_named(import->name, rows[n].name)) found.object = &wasi->bindings[n].function;
    return found;
}

armlet_wasi *armlet_wasi_new(void) {
    armlet_wasi *wasi = calloc(1, sizeof *wasi + ROW_COUNT * sizeof(struct binding));
    if (!wasi) return NULL;
    for (int n = 0; n < MOST_FILES; n++) wasi->files[n].fd = -1;
    wasi->bindings = (struct binding *)(wasi + 1);
    for (int n = 0; n < ROW_COUNT; n++) {
        struct binding *binding = &wasi->bindings[n];
        *binding = (struct binding){ARMLET_WASM_HOST_FUNCTION(rows[n].signature, dispatch, binding), wasi, rows[n].handler};
    }
    return wasi;
}

void armlet_wasi_free(armlet_wasi *wasi) {
    if (!wasi) return;
    for (int n = 0; n < MOST_FILES; n++)
        if (wasi->files[n].fd >= 0) armlet_wasi_close(&wasi->files[n]);
    free(wasi->arguments.bytes);
    free(wasi->variables.bytes);
    free(wasi);
}

bool armlet_wasi_add_argument(armlet_wasi *wasi, const char *argument) { return add_string(&wasi->arguments, argument); }
bool armlet_wasi_add_variable(armlet_wasi *wasi, const char *variable) { return add_string(&wasi->variables, variable); }
uint32_t armlet_wasi_exit_code(const armlet_wasi *wasi) { return wasi->exit_code; }
