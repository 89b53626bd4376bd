/* The run time for WebAssembly modules that armlet has compiled. docs/webassembly.md introduces it.
 *
 * A store holds instances, with their memories and tables, until it is freed or set up again.
 * Instances of one store can import from each other. A store is for one thread at a time, and nothing
 * of one store may be given to another. Only armlet_wasm_interrupt() may be called from elsewhere.
 */
#ifndef ARMLET_WASM_H
#define ARMLET_WASM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct armlet_wasm_module armlet_wasm_module;
typedef struct armlet_wasm_instance armlet_wasm_instance;
typedef struct armlet_wasm_memory armlet_wasm_memory;
typedef struct armlet_wasm_store armlet_wasm_store;

/* How a call or an instantiation ended. After a trap, the instance can be called again. */
typedef uint32_t armlet_wasm_status;
enum {
    ARMLET_WASM_OK,
    ARMLET_WASM_UNREACHABLE,
    ARMLET_WASM_MEMORY_OUT_OF_BOUNDS,
    ARMLET_WASM_TABLE_OUT_OF_BOUNDS,
    ARMLET_WASM_INDIRECT_CALL_TO_NULL,
    ARMLET_WASM_BAD_SIGNATURE,
    ARMLET_WASM_INTEGER_DIVISION_BY_ZERO,
    ARMLET_WASM_INTEGER_OVERFLOW,
    ARMLET_WASM_BAD_CONVERSION_TO_INTEGER,
    ARMLET_WASM_STACK_OVERFLOW,
    ARMLET_WASM_INTERRUPT,
    /* For a host function to end the guest with. */
    ARMLET_WASM_HOST_ERROR,
    /* The guest called WASI's proc_exit. */
    ARMLET_WASM_EXIT,
    /* These come only from making something. */
    ARMLET_WASM_OVER_LIMIT,
    ARMLET_WASM_OUT_OF_MEMORY,
    ARMLET_WASM_MISSING_IMPORT,
    ARMLET_WASM_WRONG_IMPORT,
    ARMLET_WASM_WRONG_VERSION
};
const char *armlet_wasm_describe(armlet_wasm_status status);

/* Types are letters: i and I for i32 and i64, f and F for f32 and f64, v for v128, r for funcref and
 * e for externref. A signature is the parameters, a colon, and the results, as in "iF:I". */
typedef union {
    int32_t i32;
    int64_t i64;
    float f32;
    double f64;
    uint8_t v128[16];
    /* Null, an armlet_wasm_function, or for an externref whatever the host likes. */
    void *ref;
} armlet_wasm_value;

/* Functions */

/* `values` holds the arguments, and has room for the results. `caller` is null for a call from the host. */
typedef armlet_wasm_status armlet_wasm_callback(void *context, armlet_wasm_instance *caller,
                                                armlet_wasm_value *values);

typedef struct {
    void *code;
    uintptr_t key;
    const char *signature;
    armlet_wasm_callback *call;
    void *context;
    /* Null for a host function. */
    armlet_wasm_instance *instance;
} armlet_wasm_function;

/* The initialiser of a host function. It may be constant, and serve any store. */
#define ARMLET_WASM_HOST_FUNCTION(signature, callback, context) {0, 0, signature, callback, context, 0}

/* `values` must match the signature, and have room for the results, which take their place. */
armlet_wasm_status armlet_wasm_call(const armlet_wasm_function *function, armlet_wasm_value *values);

/* Stores */

typedef struct {
    /* The bytes of stack that a call may take, this run time's share included. Host functions, and on
     * bare metal interrupts, need their own room below that. At least 2048. */
    uint32_t stack_size;
    /* The bytes that one memory may have, at most 1 GiB. On bare metal each memory takes that many at
     * once, or its declared maximum if that is less. */
    uint32_t memory_size;
    /* The elements that one table may have. */
    uint32_t table_size;
} armlet_wasm_limits;

/* Where a trap happened, as armlet.h's armlet_frame. */
typedef struct {
    uint32_t pc, sp, lr;
} armlet_wasm_frame;

struct armlet_wasm_store {
    volatile uint32_t is_interrupted;
    armlet_wasm_limits limits;
    /* If set, it is called at each trap, while the guest's frames are still on the stack. */
    void (*on_trap)(armlet_wasm_store *store, const armlet_wasm_frame *frame);
    /* The host's own. */
    void *data;

    /* The rest is private. */
    const struct armlet_wasm_platform *platform;
    uintptr_t stack_limit;
    void *catcher;
    armlet_wasm_status pending;
    void *next, *end;
};

/* Sets up a store that takes all that it needs from `arena`. Doing so again frees all that it held. */
void armlet_wasm_store_init(armlet_wasm_store *store, const armlet_wasm_limits *limits, void *arena,
                            size_t size);

/* Makes the running call, or else the next, trap soon. The module must be compiled as interruptible.
 * Another thread, a signal handler or an interrupt handler may call this. */
static inline void armlet_wasm_interrupt(armlet_wasm_store *store) { store->is_interrupted = 1; }

/* Memories, tables and globals */

#define ARMLET_WASM_NO_MAXIMUM UINT32_MAX

/* The `size` bytes at `offset`, or null if they are not all within the memory. They never move. */
uint8_t *armlet_wasm_memory_at(armlet_wasm_memory *memory, uint32_t offset, uint32_t size);
uint32_t armlet_wasm_memory_bytes(const armlet_wasm_memory *memory);
/* Gives the old number of pages, or -1. */
int32_t armlet_wasm_memory_grow(armlet_wasm_memory *memory, uint32_t pages);

typedef struct {
    uint32_t minimum, maximum, page_size_log2;
    /* For guarded modules, the maximum memory size that they were compiled for. Otherwise 0. */
    uint32_t guarded_size;
} armlet_wasm_memory_type;
armlet_wasm_status armlet_wasm_memory_new(armlet_wasm_store *store, const armlet_wasm_memory_type *type,
                                          armlet_wasm_memory **memory);

/* The host may read and write the first `size` elements. */
typedef struct {
    void **elements;
    uint32_t size, capacity, maximum, type;
    armlet_wasm_store *store;
} armlet_wasm_table;
armlet_wasm_status armlet_wasm_table_init(armlet_wasm_table *table, armlet_wasm_store *store, char type,
                                          uint32_t minimum, uint32_t maximum);
/* Gives the old size, or -1. */
int32_t armlet_wasm_table_grow(armlet_wasm_table *table, void *element, uint32_t count);

typedef struct {
    armlet_wasm_value value;
    uint32_t type, is_mutable;
} armlet_wasm_global;

/* Instances */

enum { ARMLET_WASM_FUNCTION, ARMLET_WASM_TABLE, ARMLET_WASM_MEMORY, ARMLET_WASM_GLOBAL };

/* `object` is null if there is no such thing. */
typedef struct {
    uint32_t kind;
    void *object;
} armlet_wasm_extern;

/* A name ends with a NUL, but may hold others. */
typedef struct {
    const char *text;
    uint32_t length;
} armlet_wasm_name;

typedef struct {
    armlet_wasm_name module, name;
    /* Its place among the module's imports. */
    uint32_t index;
} armlet_wasm_import;

/* Supplies an import, which must last as long as the store. */
typedef armlet_wasm_extern armlet_wasm_resolver(void *context, const armlet_wasm_import *import);

struct armlet_wasm_instance {
    armlet_wasm_store *store;
    /* One of no bytes, if the module has none. */
    armlet_wasm_memory *memory;
    const armlet_wasm_module *module;
    /* The host's own. */
    void *data;
};

/* Links and initialises a new instance, and runs its start function. If an import is missing or
 * wrong, it is the last that `resolve` was asked for. `resolve` may be null if there are none. */
armlet_wasm_status armlet_wasm_instantiate(armlet_wasm_store *store, const armlet_wasm_module *module,
                                           armlet_wasm_resolver *resolve, void *context,
                                           armlet_wasm_instance **instance);
armlet_wasm_extern armlet_wasm_export(armlet_wasm_instance *instance, const char *name, size_t length);
/* By its place among the module's exports. */
armlet_wasm_extern armlet_wasm_export_at(armlet_wasm_instance *instance, uint32_t index);

/* On Linux */

/* A store on the heap, which can also hold guarded memories. It is null if there is no memory. */
armlet_wasm_store *armlet_wasm_store_new(const armlet_wasm_limits *limits);
void armlet_wasm_store_free(armlet_wasm_store *store);

/* The first guarded memory installs a handler for SIGSEGV, which passes on every fault that is not a
 * guest's. A handler that is installed later must pass them back, or call this first with its second
 * and third arguments, and return at once if it gives true. */
bool armlet_wasm_handle_fault(const void *info, void *context);

/* WASI preview 1. A new one grants nothing but clocks and random numbers. It must outlive the
 * instances that use it. Those that give a bool set errno when they fail. */
typedef struct armlet_wasi armlet_wasi;
armlet_wasi *armlet_wasi_new(void);
void armlet_wasi_free(armlet_wasi *wasi);
bool armlet_wasi_add_argument(armlet_wasi *wasi, const char *argument);
/* `variable` is NAME=VALUE. */
bool armlet_wasi_add_variable(armlet_wasi *wasi, const char *variable);
/* Makes a copy of `host_fd` the guest's standard input, output or error: 0, 1 or 2. */
bool armlet_wasi_grant_stream(armlet_wasi *wasi, uint32_t number, int host_fd);
bool armlet_wasi_grant_folder(armlet_wasi *wasi, const char *host_path, const char *guest_path);
/* What the guest passed to proc_exit. */
uint32_t armlet_wasi_exit_code(const armlet_wasi *wasi);
/* A resolver, whose context is an armlet_wasi. */
armlet_wasm_extern armlet_wasi_resolve(void *wasi, const armlet_wasm_import *import);

#ifdef __cplusplus
}
#endif

#endif
