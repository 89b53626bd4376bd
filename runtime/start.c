/* The `main` of a WASI program that was compiled ahead of time. WASM_MODULE names its module,
 * and WASM_MEMORY_SIZE is the most bytes that its memory may have.
 *
 * The guest gets the arguments and the standard streams. Two variables grant it more, each as a list
 * with commas: ARMLET_DIRS has FOLDER or FOLDER::GUEST_NAME, and ARMLET_ENV has NAME or NAME=VALUE.
 */
#include "private.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* That of a process that aborts. */
#define TRAP_STATUS 134

extern const armlet_wasm_module WASM_MODULE;

static const armlet_wasm_import *last_import;

static armlet_wasm_extern resolve_and_note(void *wasi, const armlet_wasm_import *import) {
    last_import = import;
    return armlet_wasi_resolve(wasi, import);
}

static bool grant_folder(armlet_wasi *wasi, char *entry) {
    char *guest_name = strstr(entry, "::");
    if (guest_name) *guest_name = 0;
    return armlet_wasi_grant_folder(wasi, entry, guest_name ? guest_name + 2 : entry);
}

static bool grant_variable(armlet_wasi *wasi, char *entry) {
    if (strchr(entry, '=')) return armlet_wasi_add_variable(wasi, entry);
    /* The value in the environment follows its name and the sign. */
    const char *value = getenv(entry);
    return !value || armlet_wasi_add_variable(wasi, value - strlen(entry) - 1);
}

static void grant_each(armlet_wasi *wasi, const char *variable, bool grant(armlet_wasi *, char *)) {
    char *list = getenv(variable) ? strdup(getenv(variable)) : NULL;
    for (char *rest = list, *entry; (entry = strsep(&rest, ","));) {
        if (*entry && !grant(wasi, entry)) {
            fprintf(stderr, "%s: cannot grant `%s`: %s\n", variable, entry, strerror(errno));
            exit(1);
        }
    }
    free(list);
}

/* A name comes from the guest, so it must not be able to drive a terminal. */
static void show_name(armlet_wasm_name name) {
    for (uint32_t n = 0; n < name.length; n++) fputc(name.text[n] >= ' ' && name.text[n] <= '~' ? name.text[n] : '?', stderr);
}

static int report(const char *program, armlet_wasm_status status) {
    bool is_trap = status < ARMLET_WASM_OVER_LIMIT;
    fprintf(stderr, "%s: %s: %s", program, is_trap ? "wasm trap" : "error", armlet_wasm_describe(status));
    if (status == ARMLET_WASM_MISSING_IMPORT || status == ARMLET_WASM_WRONG_IMPORT) {
        fputs(": ", stderr);
        show_name(last_import->module);
        fputc('.', stderr);
        show_name(last_import->name);
    }
    fputc('\n', stderr);
    return is_trap ? TRAP_STATUS : 1;
}

/* A program may have a `main` of its own. */
__attribute__((weak)) int main(int count, char **arguments) {
    const armlet_wasm_limits limits = {.stack_size = 4 << 20, .memory_size = WASM_MEMORY_SIZE, .table_size = 1 << 20};
    armlet_wasm_store *store = armlet_wasm_store_new(&limits);
    armlet_wasi *wasi = armlet_wasi_new();
    const char *program = count > 0 ? arguments[0] : "wasm";
    if (!store || !wasi) return report(program, ARMLET_WASM_OUT_OF_MEMORY);
    for (int n = 0; n < count; n++)
        if (!armlet_wasi_add_argument(wasi, arguments[n])) return report(program, ARMLET_WASM_OUT_OF_MEMORY);
    /* One that is closed stays so for the guest. */
    for (int fd = 0; fd < 3; fd++) armlet_wasi_grant_stream(wasi, (uint32_t)fd, fd);
    grant_each(wasi, "ARMLET_DIRS", grant_folder);
    grant_each(wasi, "ARMLET_ENV", grant_variable);
    signal(SIGPIPE, SIG_IGN);

    armlet_wasm_instance *instance;
    armlet_wasm_status status = armlet_wasm_instantiate(store, &WASM_MODULE, resolve_and_note, wasi, &instance);
    if (status == ARMLET_WASM_OK) {
        armlet_wasm_extern start = armlet_wasm_export(instance, "_start", strlen("_start"));
        const armlet_wasm_function *function = start.object;
        if (!function || start.kind != ARMLET_WASM_FUNCTION || strcmp(function->signature, ":") != 0) {
            fprintf(stderr, "%s: error: the module is not a WASI program: it exports no `_start` to call\n", program);
            return 1;
        }
        status = armlet_wasm_call(function, NULL);
    }
    if (status == ARMLET_WASM_EXIT) return (int)armlet_wasi_exit_code(wasi);
    return status == ARMLET_WASM_OK ? 0 : report(program, status);
}
