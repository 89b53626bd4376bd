/* Carries out a script from script.rs, and writes one line for each step. */
#include "armlet_wasm.h"

#include <stdio.h>
#include <stdlib.h>

enum { NEW_STORE, INSTANTIATE, CALL, GET, HASH };

extern const armlet_wasm_module *const modules[];

static armlet_wasm_store *stores[2];
static armlet_wasm_instance *instances[1 << 16];
static armlet_wasm_extern imports[1024];
static armlet_wasm_value values[1024];
static FILE *script;

static uint32_t next(void) {
    uint32_t word;
    if (fread(&word, 4, 1, script) != 1) exit(0);
    return word;
}

static armlet_wasm_extern next_export(void) {
    uint32_t instance = next(), index = next();
    return instances[instance] ? armlet_wasm_export_at(instances[instance], index) : (armlet_wasm_extern){0, NULL};
}

static armlet_wasm_extern resolve(void *context, const armlet_wasm_import *import) {
    return ((armlet_wasm_extern *)context)[import->index];
}

static void print(armlet_wasm_status status, uint32_t count) {
    fputs(armlet_wasm_describe(status), stdout);
    for (uint32_t n = 0; n < count && status == ARMLET_WASM_OK; n++) {
        const uint64_t *halves = (const void *)&values[n];
        printf("\t%llx%016llx", halves[1], halves[0]);
    }
    putchar('\n');
    fflush(stdout);
}

static void step(uint32_t kind) {
    if (kind == NEW_STORE) {
        uint32_t store = next();
        armlet_wasm_store_free(stores[store]);
        stores[store] = armlet_wasm_store_new(&(armlet_wasm_limits){1 << 20, 1 << 26, 1 << 20});
        return print(ARMLET_WASM_OK, 0);
    }
    if (kind == INSTANTIATE) {
        uint32_t store = next(), module = next(), count = next();
        for (uint32_t n = 0; n < count; n++) imports[n] = next_export();
        return print(armlet_wasm_instantiate(stores[store], modules[module], resolve, imports, &instances[module]), 0);
    }
    void *object = next_export().object;
    uint32_t params = next(), results = next();
    if (fread(values, sizeof *values, params, script) != params) abort();
    if (!object) return print(ARMLET_WASM_MISSING_IMPORT, 0);
    if (kind == CALL) return print(armlet_wasm_call(object, values), results);
    if (kind == GET) values[0] = ((armlet_wasm_global *)object)->value;
    if (kind == HASH) {
        uint32_t size = armlet_wasm_memory_bytes(object), hash = 0;
        const uint8_t *bytes = armlet_wasm_memory_at(object, 0, size);
        for (uint32_t n = 0; n < size; n++)
            if (bytes[n]) hash = (hash + bytes[n]) * 16777619 + n;
        values[0].i64 = (int64_t)size << 32 | hash;
    }
    print(ARMLET_WASM_OK, 1);
}

int main(void) {
    script = fopen("script", "rb");
    for (;;) step(next());
}
