/* What compiled modules and the run time agree on. src/wasm/abi.rs is the compiler's side. */
#ifndef ARMLET_WASM_PRIVATE_H
#define ARMLET_WASM_PRIVATE_H

/* These must precede the C library's headers. */
#undef _GNU_SOURCE
#define _GNU_SOURCE 1
#undef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64
#undef _TIME_BITS
#define _TIME_BITS 64

#include "armlet_wasm.h"

#define ABI_VERSION 1
/* The inaccessible bytes that follow a guarded memory's maximum size. */
#define GUARD_SIZE (32u << 20)
/* The code of a trap that passes on the store's pending status. */
#define PASSED_ON 255

/* It lies right below the memory's bytes, and a guest runs with the address of those in r9. So the last
 * five words are one load away. */
struct armlet_wasm_memory {
    uint32_t maximum, page_size_log2, guarded_size;
    /* The most bytes that it can grow to. */
    uint32_t capacity;
    uint32_t padding;
    armlet_wasm_store *store;
    /* What an indirect call is to, if that is not the running instance's own function. */
    const armlet_wasm_function *callee;
    /* The one that is running. */
    armlet_wasm_instance *instance;
    uintptr_t stack_limit;
    uint32_t size;
};

static inline uint8_t *base_of(armlet_wasm_memory *memory) { return (uint8_t *)(memory + 1); }
static inline armlet_wasm_memory *memory_below(uint8_t *base) { return (armlet_wasm_memory *)(void *)base - 1; }

/* A function, table, memory or global that others can see. The instance holds it at `offset`, or a
 * pointer to it if it is imported or a memory. */
struct item {
    uint8_t kind;
    /* The letter of a table or global, or the logarithm of a memory's page size. */
    uint8_t type;
    uint8_t is_mutable, is_imported;
    uint32_t offset;
    union {
        struct {
            uint32_t minimum, maximum;
        };
        struct {
            const char *signature;
            /* The number of its signature within the module. */
            uint32_t key;
            void *code;
            /* It calls the code, its first parameter, with the array of values that is its third. */
            armlet_wasm_callback *entry;
        };
    };
};

struct export {
    armlet_wasm_name name;
    uint32_t item;
};

/* Bytes, or for elements words: each is 0 for null, or an offset in the instance plus an ELEMENT_ tag. */
struct segment {
    const void *contents;
    uint32_t size;
    /* That of the byte in the instance which says that it has been dropped. */
    uint32_t dropped_offset;
};
enum { ELEMENT_OWN, ELEMENT_IMPORTED, ELEMENT_IN_GLOBAL };

struct armlet_wasm_module {
    uint32_t version, instance_size, guarded_size;
    /* The imports come first. The last is the function that initialises an instance. */
    const struct item *items;
    uint32_t item_count;
    const armlet_wasm_import *imports;
    const struct export *exports;
    uint32_t export_count;
    const struct segment *data, *elements;
};

/* What a store needs of its surroundings. New memory is all zeros. */
struct armlet_wasm_platform {
    void *(*allocate)(armlet_wasm_store *store, size_t size);
    void (*release)(armlet_wasm_store *store, void *block);
    armlet_wasm_memory *(*reserve)(armlet_wasm_store *store, uint32_t capacity, uint32_t guarded_size);
    /* Makes the first `size` bytes usable. */
    bool (*commit)(armlet_wasm_memory *memory, uint32_t size);
    /* Notes whose guest code this thread runs, if any, and gives what was noted before. */
    armlet_wasm_memory *(*swap_running)(armlet_wasm_memory *memory);
    /* The lowest address that a guest may take the stack at `sp` down to. */
    uintptr_t (*stack_floor)(uintptr_t sp);
};

/* Where traps go, with r9 still set. */
void armlet_wasm_rt_trap(void);

_Static_assert(sizeof(armlet_wasm_value) == 16 && sizeof(armlet_wasm_function) == 24, "as in abi.rs");
_Static_assert(sizeof(armlet_wasm_table) == 24 && sizeof(armlet_wasm_global) == 24, "as in abi.rs");
_Static_assert(sizeof(armlet_wasm_memory) == 40 && sizeof(struct item) == 24, "as in abi.rs");

#endif
