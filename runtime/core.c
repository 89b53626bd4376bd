/* Instances, calls and traps, and the instructions that are too long to compile in line.
 *
 * This is all that firmware needs. With -ffreestanding it uses no heap and no C library.
 */
#include "private.h"

/* The stack that compiled code may use past its limit, and then what this file and libgcc's helpers do. */
#define STACK_RESERVE (512 + 512)
#define MOST_MEMORY (1u << 30)
#define MOST_ELEMENTS (1u << 26)

#if __STDC_HOSTED__
#include <string.h>
#define move_bytes memmove
#define fill_bytes memset
#else
typedef uint32_t __attribute__((may_alias)) word;

static void move_bytes(void *target, const void *source, size_t size) {
    uint8_t *to = target;
    const uint8_t *from = source;
    if ((uintptr_t)to - (uintptr_t)from < size) {
        while (size--) to[size] = from[size];
        return;
    }
    if (((uintptr_t)to | (uintptr_t)from) % 4 == 0)
        for (; size >= 4; size -= 4, to += 4, from += 4) *(word *)to = *(const word *)from;
    while (size--) *to++ = *from++;
}

static void fill_bytes(void *target, int byte, size_t size) {
    uint8_t *to = target;
    if ((uintptr_t)to % 4 == 0)
        for (; size >= 4; size -= 4, to += 4) *(word *)to = (uint8_t)byte * 0x01010101u;
    while (size--) *to++ = (uint8_t)byte;
}
#endif

static bool is_within(uint32_t start, uint32_t count, uint32_t size) {
    return count <= size && start <= size - count;
}

static uint32_t lesser(uint32_t a, uint32_t b) { return a < b ? a : b; }

static bool are_equal(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    return *a == *b;
}

static void *field(armlet_wasm_instance *instance, uint32_t offset) { return (uint8_t *)instance + offset; }

const char *armlet_wasm_describe(armlet_wasm_status status) {
    static const char *const messages[] = {
        "no error",
        "unreachable executed",
        "out of bounds memory access",
        "out of bounds table access",
        "uninitialized element",
        "indirect call type mismatch",
        "integer divide by zero",
        "integer overflow",
        "invalid conversion to integer",
        "call stack exhausted",
        "interrupted",
        "error in a host function",
        "exited",
        "a memory or table is larger than the store's limits allow",
        "out of memory",
        "unknown import",
        "incompatible import type",
        "the module was compiled for another version of the run time",
    };
    return messages[status < sizeof messages / sizeof *messages ? status : ARMLET_WASM_HOST_ERROR];
}

/* A store in an arena */

static void *arena_allocate(armlet_wasm_store *store, size_t size) {
    uintptr_t padding = -(uintptr_t)store->next % 8;
    if (!is_within(padding, size, (uintptr_t)store->end - (uintptr_t)store->next)) return NULL;
    uint8_t *block = (uint8_t *)store->next + padding;
    store->next = block + size;
    fill_bytes(block, 0, size);
    return block;
}

static void arena_release(armlet_wasm_store *store, void *block) { (void)store, (void)block; }

static armlet_wasm_memory *arena_reserve(armlet_wasm_store *store, uint32_t capacity, uint32_t guarded_size) {
    return guarded_size ? NULL : arena_allocate(store, sizeof(armlet_wasm_memory) + capacity);
}

static bool arena_commit(armlet_wasm_memory *memory, uint32_t size) { return (void)memory, (void)size, true; }
static armlet_wasm_memory *arena_swap_running(armlet_wasm_memory *memory) { return memory; }
static uintptr_t arena_stack_floor(uintptr_t sp) { return (void)sp, 0; }

void armlet_wasm_store_init(armlet_wasm_store *store, const armlet_wasm_limits *limits, void *arena,
                            size_t size) {
    static const struct armlet_wasm_platform platform = {
        arena_allocate, arena_release, arena_reserve, arena_commit, arena_swap_running, arena_stack_floor,
    };
    fill_bytes(store, 0, sizeof *store);
    store->limits.stack_size = limits->stack_size;
    store->limits.memory_size = limits->memory_size;
    store->limits.table_size = limits->table_size;
    store->platform = &platform;
    store->next = arena;
    store->end = (void *)((uintptr_t)arena + size);
}

/* Calls and traps */

#if defined __thumb__ && !defined __thumb2__
/* Thumb-1 moves the high registers by way of low ones, and on ARMv4T only `bx` changes the instruction set. */
#define SAVE_REGISTERS \
    ".syntax unified\n push {r4-r7, lr}\n mov r4, r8\n mov r5, r9\n mov r6, r10\n mov r7, r11\n push {r3-r7}\n"
#define RESTORE_AND_RETURN \
    "pop {r3-r7}\n mov r8, r4\n mov r9, r5\n mov r10, r6\n mov r11, r7\n pop {r4-r7}\n pop {r3}\n bx r3\n"
#elif defined __ARM_FP
/* A guest's floats are exact only in the default mode, so FPSCR is cleared for it, and kept in r4's slot. */
#define SAVE_REGISTERS "push {r4-r12, lr}\n vmrs r4, fpscr\n push {r4, r5}\n vpush {d8-d15}\n movs r4, #0\n vmsr fpscr, r4\n"
#define RESTORE_AND_RETURN "vpop {d8-d15}\n pop {r4, r5}\n vmsr fpscr, r4\n pop {r4-r12, pc}\n"
/* The word of a catcher's frame that holds it. */
#define SAVED_FPSCR 16
#else
#define SAVE_REGISTERS "push {r4-r12, lr}\n"
#define RESTORE_AND_RETURN "pop {r4-r12, lr}\n bx lr\n"
#endif

#if __ARM_ARCH >= 5
#define CALL_R3_AND(rest) "blx r3\n" rest
#else
#define CALL_R3_AND(rest) "bl 1f\n" rest "1: bx r3\n"
#endif

/* Runs a guest's function, and gives 0 or what is thrown to `*catcher`. */
__attribute__((naked, noinline)) armlet_wasm_status
armlet_wasm_rt_catch(const armlet_wasm_function *function __attribute__((unused)),
                     uint8_t *base __attribute__((unused)), armlet_wasm_value *values __attribute__((unused)),
                     void **catcher __attribute__((unused))) {
    __asm__(SAVE_REGISTERS "mov r4, sp\n str r4, [r3]\n ldr r3, [r0, #12]\n ldr r0, [r0]\n mov r9, r1\n"
            CALL_R3_AND("movs r0, #0\n" RESTORE_AND_RETURN));
}

__attribute__((naked, noinline)) void armlet_wasm_rt_throw(armlet_wasm_status status __attribute__((unused)),
                                                           void *catcher __attribute__((unused))) {
    __asm__("mov sp, r1\n" RESTORE_AND_RETURN);
}

__attribute__((used, visibility("hidden"))) void
armlet_wasm_rt_trapped(armlet_wasm_status status, const armlet_wasm_frame *frame, uint8_t *base) {
    armlet_wasm_store *store = memory_below(base)->store;
    if (status == PASSED_ON) status = store->pending;
    if (store->on_trap) store->on_trap(store, frame);
    armlet_wasm_rt_throw(status, store->catcher);
}

__attribute__((naked)) void armlet_wasm_rt_trap(void) {
    __asm__("push {r1-r4}\n mov r1, sp\n mov r2, r9\n bl armlet_wasm_rt_trapped\n");
}

/* Each call into a guest catches its own traps, so no frame of the host's is ever skipped. */
static armlet_wasm_status call_guest(const armlet_wasm_function *function, armlet_wasm_value *values) {
    armlet_wasm_store *store = function->instance->store;
    armlet_wasm_memory *memory = function->instance->memory;
    uintptr_t sp = (uintptr_t)&store;
    void *outer_catcher = store->catcher;
    if (!outer_catcher) {
        uintptr_t floor = store->platform->stack_floor(sp), lowest = sp - lesser(sp, store->limits.stack_size);
        store->stack_limit = (lowest > floor ? lowest : floor) + STACK_RESERVE;
    }
    if (sp < store->stack_limit) return ARMLET_WASM_STACK_OVERFLOW;

    armlet_wasm_instance *outer_instance = memory->instance;
    armlet_wasm_memory *outer_memory = store->platform->swap_running(memory);
    memory->instance = function->instance;
    memory->stack_limit = store->stack_limit;
    armlet_wasm_status status = armlet_wasm_rt_catch(function, base_of(memory), values, &store->catcher);
    store->platform->swap_running(outer_memory);
    memory->instance = outer_instance;
    store->catcher = outer_catcher;
    if (status == ARMLET_WASM_INTERRUPT && !outer_catcher) store->is_interrupted = 0;
    return status;
}

armlet_wasm_status armlet_wasm_call(const armlet_wasm_function *function, armlet_wasm_value *values) {
    return function->instance ? call_guest(function, values) : function->call(function->context, NULL, values);
}

/* The host's code runs in the host's floating-point mode, and may change that. */
static armlet_wasm_status call_host(const armlet_wasm_function *callee, armlet_wasm_instance *caller,
                                    armlet_wasm_value *values) {
#ifdef SAVED_FPSCR
    uint32_t *mode = (uint32_t *)caller->store->catcher + SAVED_FPSCR;
    __asm__ volatile("vmsr fpscr, %0" : : "r"(*mode) : "memory");
    armlet_wasm_status status = callee->call(callee->context, caller, values);
    __asm__ volatile("vmrs %0, fpscr\n vmsr fpscr, %1" : "=&r"(*mode) : "r"(0) : "memory");
    return status;
#else
    return callee->call(callee->context, caller, values);
#endif
}

/* A guest's call of an import, or of what a table holds that is not its own with the right signature. */
bool armlet_wasm_rt_call(uint8_t *base, const char *signature, armlet_wasm_value *values) {
    armlet_wasm_memory *memory = memory_below(base);
    const armlet_wasm_function *callee = memory->callee;
    armlet_wasm_store *store = memory->store;
    armlet_wasm_status status;
    if (!are_equal(callee->signature, signature)) {
        status = ARMLET_WASM_BAD_SIGNATURE;
    } else if (callee->instance) {
        status = call_guest(callee, values);
    } else {
        store->platform->swap_running(NULL);
        status = call_host(callee, memory->instance, values);
        store->platform->swap_running(memory);
    }
    store->pending = status;
    return status == ARMLET_WASM_OK;
}

/* Memories */

armlet_wasm_status armlet_wasm_memory_new(armlet_wasm_store *store, const armlet_wasm_memory_type *type,
                                          armlet_wasm_memory **made) {
    uint32_t most = lesser(store->limits.memory_size, MOST_MEMORY);
    if (type->guarded_size) most = lesser(most, type->guarded_size);
    uint32_t pages = lesser(type->maximum, most >> type->page_size_log2);
    if (type->minimum > pages) return ARMLET_WASM_OVER_LIMIT;

    uint32_t capacity = pages << type->page_size_log2;
    armlet_wasm_memory *memory = store->platform->reserve(store, capacity, type->guarded_size);
    if (!memory) return ARMLET_WASM_OUT_OF_MEMORY;
    memory->maximum = type->maximum;
    memory->page_size_log2 = type->page_size_log2;
    memory->guarded_size = type->guarded_size;
    memory->capacity = capacity;
    memory->store = store;
    *made = memory;
    return armlet_wasm_memory_grow(memory, type->minimum) < 0 ? ARMLET_WASM_OUT_OF_MEMORY : ARMLET_WASM_OK;
}

uint32_t armlet_wasm_memory_bytes(const armlet_wasm_memory *memory) { return memory->size; }

uint8_t *armlet_wasm_memory_at(armlet_wasm_memory *memory, uint32_t offset, uint32_t size) {
    return is_within(offset, size, memory->size) ? base_of(memory) + offset : NULL;
}

int32_t armlet_wasm_memory_grow(armlet_wasm_memory *memory, uint32_t pages) {
    uint32_t old = memory->size, shift = memory->page_size_log2;
    if (pages > (memory->capacity - old) >> shift) return -1;
    if (pages && !memory->store->platform->commit(memory, old + (pages << shift))) return -1;
    memory->size = old + (pages << shift);
    return (int32_t)(old >> shift);
}

bool armlet_wasm_rt_memory_copy(uint32_t to, uint32_t from, uint32_t count, uint8_t *base) {
    uint32_t size = memory_below(base)->size;
    if (!is_within(to, count, size) || !is_within(from, count, size)) return false;
    move_bytes(base + to, base + from, count);
    return true;
}

bool armlet_wasm_rt_memory_fill(uint32_t to, int byte, uint32_t count, uint8_t *base) {
    if (!is_within(to, count, memory_below(base)->size)) return false;
    fill_bytes(base + to, byte, count);
    return true;
}

static uint32_t size_left(armlet_wasm_instance *instance, const struct segment *segment) {
    return *(uint8_t *)field(instance, segment->dropped_offset) ? 0 : segment->size;
}

bool armlet_wasm_rt_memory_init(uint32_t to, uint32_t from, uint32_t count, armlet_wasm_instance *instance,
                                uint32_t index) {
    const struct segment *segment = &instance->module->data[index];
    uint8_t *target = armlet_wasm_memory_at(instance->memory, to, count);
    if (!target || !is_within(from, count, size_left(instance, segment))) return false;
    if (count) move_bytes(target, (const uint8_t *)segment->contents + from, count);
    return true;
}

/* Tables */

armlet_wasm_status armlet_wasm_table_init(armlet_wasm_table *table, armlet_wasm_store *store, char type,
                                          uint32_t minimum, uint32_t maximum) {
    table->elements = NULL;
    table->size = table->capacity = 0;
    table->maximum = maximum;
    table->type = (uint8_t)type;
    table->store = store;
    if (minimum > lesser(maximum, store->limits.table_size)) return ARMLET_WASM_OVER_LIMIT;
    return armlet_wasm_table_grow(table, NULL, minimum) < 0 ? ARMLET_WASM_OUT_OF_MEMORY : ARMLET_WASM_OK;
}

bool armlet_wasm_rt_table_fill(uint32_t to, void *element, uint32_t count, armlet_wasm_table *table) {
    if (!is_within(to, count, table->size)) return false;
    while (count--) table->elements[to++] = element;
    return true;
}

int32_t armlet_wasm_table_grow(armlet_wasm_table *table, void *element, uint32_t count) {
    armlet_wasm_store *store = table->store;
    uint32_t old = table->size, most = lesser(lesser(table->maximum, store->limits.table_size), MOST_ELEMENTS);
    if (!is_within(old, count, most)) return -1;
    if (old + count > table->capacity) {
        uint32_t capacity = lesser(most, 2 * old + count);
        void **elements = store->platform->allocate(store, capacity * sizeof *elements);
        if (!elements) return -1;
        if (table->elements) {
            move_bytes(elements, table->elements, old * sizeof *elements);
            store->platform->release(store, table->elements);
        }
        table->elements = elements;
        table->capacity = capacity;
    }
    table->size = old + count;
    armlet_wasm_rt_table_fill(old, element, count, table);
    return (int32_t)old;
}

bool armlet_wasm_rt_table_copy(uint32_t to, uint32_t from, uint32_t count, armlet_wasm_table *target,
                               armlet_wasm_table *source) {
    if (!is_within(to, count, target->size) || !is_within(from, count, source->size)) return false;
    if (count) move_bytes(target->elements + to, source->elements + from, count * sizeof(void *));
    return true;
}

bool armlet_wasm_rt_table_init(uint32_t to, uint32_t from, uint32_t count, armlet_wasm_instance *instance,
                               uint32_t index, armlet_wasm_table *table) {
    const struct segment *segment = &instance->module->elements[index];
    if (!is_within(to, count, table->size) || !is_within(from, count, size_left(instance, segment))) return false;
    while (count--) {
        uint32_t word = ((const uint32_t *)segment->contents)[from++], tag = word % 4;
        void *element = word ? field(instance, word - tag) : NULL;
        if (tag != ELEMENT_OWN) element = *(void **)element;
        if (tag == ELEMENT_IN_GLOBAL) element = ((armlet_wasm_global *)element)->value.ref;
        table->elements[to++] = element;
    }
    return true;
}

/* Instances */

static bool fits(const struct item *wanted, uint32_t size, uint32_t maximum) {
    return size >= wanted->minimum && maximum <= wanted->maximum;
}

static bool matches(const armlet_wasm_instance *instance, const struct item *wanted, void *object) {
    const armlet_wasm_function *function = object;
    const armlet_wasm_table *table = object;
    const armlet_wasm_memory *memory = object;
    const armlet_wasm_global *global = object;
    uint32_t guarded_size = instance->module->guarded_size;
    switch (wanted->kind) {
    case ARMLET_WASM_FUNCTION:
        return are_equal(function->signature, wanted->signature) &&
               (!function->instance || function->instance->store == instance->store);
    case ARMLET_WASM_TABLE:
        return table->store == instance->store && table->type == wanted->type &&
               fits(wanted, table->size, table->maximum);
    case ARMLET_WASM_MEMORY:
        return memory->store == instance->store && memory->page_size_log2 == wanted->type &&
               (!guarded_size || memory->guarded_size == guarded_size) &&
               fits(wanted, memory->size >> memory->page_size_log2, memory->maximum);
    default:
        return global->type == wanted->type && global->is_mutable == wanted->is_mutable;
    }
}

static armlet_wasm_status make_item(armlet_wasm_instance *instance, const struct item *item) {
    void *place = field(instance, item->offset);
    armlet_wasm_function *function = place;
    armlet_wasm_global *global = place;
    armlet_wasm_memory_type type = {item->minimum, item->maximum, item->type, instance->module->guarded_size};
    switch (item->kind) {
    case ARMLET_WASM_FUNCTION:
        function->code = item->code;
        /* No other instance has this address, so one comparison checks both owner and signature. */
        function->key = (uintptr_t)instance + item->key;
        function->signature = item->signature;
        function->call = item->entry;
        function->instance = instance;
        return ARMLET_WASM_OK;
    case ARMLET_WASM_TABLE:
        return armlet_wasm_table_init(place, instance->store, (char)item->type, item->minimum, item->maximum);
    case ARMLET_WASM_MEMORY:
        return armlet_wasm_memory_new(instance->store, &type, &instance->memory);
    default:
        global->type = item->type;
        global->is_mutable = item->is_mutable;
        return ARMLET_WASM_OK;
    }
}

armlet_wasm_status armlet_wasm_instantiate(armlet_wasm_store *store, const armlet_wasm_module *module,
                                           armlet_wasm_resolver *resolve, void *context,
                                           armlet_wasm_instance **made) {
    if (module->version != ABI_VERSION) return ARMLET_WASM_WRONG_VERSION;
    armlet_wasm_instance *instance = store->platform->allocate(store, module->instance_size);
    if (!instance) return ARMLET_WASM_OUT_OF_MEMORY;
    instance->store = store;
    instance->module = module;
    for (uint32_t n = 0; n < module->item_count; n++) {
        const struct item *item = &module->items[n];
        if (item->is_imported) {
            if (!resolve) return ARMLET_WASM_MISSING_IMPORT;
            armlet_wasm_extern found = resolve(context, &module->imports[n]);
            if (!found.object) return ARMLET_WASM_MISSING_IMPORT;
            if (found.kind != item->kind || !matches(instance, item, found.object)) return ARMLET_WASM_WRONG_IMPORT;
            move_bytes(field(instance, item->offset), &found.object, sizeof found.object);
        } else {
            armlet_wasm_status status = make_item(instance, item);
            if (status != ARMLET_WASM_OK) return status;
        }
    }
    armlet_wasm_status status = call_guest(field(instance, module->items[module->item_count - 1].offset), NULL);
    if (status == ARMLET_WASM_OK) *made = instance;
    return status;
}

armlet_wasm_extern armlet_wasm_export_at(armlet_wasm_instance *instance, uint32_t index) {
    const armlet_wasm_module *module = instance->module;
    armlet_wasm_extern found = {0, NULL};
    if (index < module->export_count) {
        const struct item *item = &module->items[module->exports[index].item];
        found.kind = item->kind;
        found.object = field(instance, item->offset);
        if (item->is_imported || item->kind == ARMLET_WASM_MEMORY) found.object = *(void **)found.object;
    }
    return found;
}

armlet_wasm_extern armlet_wasm_export(armlet_wasm_instance *instance, const char *name, size_t length) {
    uint32_t index = 0;
    for (; index < instance->module->export_count; index++) {
        const armlet_wasm_name *own = &instance->module->exports[index].name;
        size_t same = 0;
        while (own->length == length && same < length && own->text[same] == name[same]) same++;
        if (own->length == length && same == length) break;
    }
    return armlet_wasm_export_at(instance, index);
}

/* The square root of a double, as bits, for a core with no instruction for it. */
uint64_t armlet_wasm_rt_sqrt(uint64_t bits) {
    const uint64_t one = 1ull << 52, infinity = 0x7ffull << 52;
    if (bits << 1 == 0 || bits == infinity) return bits;
    if (bits > infinity) return infinity | one >> 1;

    int exponent = (int)(bits >> 52);
    uint64_t rest = bits & (one - 1);
    if (exponent) rest |= one;
    else for (exponent = 1; rest < one; exponent--) rest <<= 1;
    /* The bias is odd, so this makes the true exponent even. */
    if (exponent % 2 == 0) rest <<= 1, exponent--;

    /* A digit at a time, with one more than the result has. No root lies halfway, so that one rounds it. */
    uint64_t root = 0;
    rest <<= 1;
    for (uint64_t digit = one << 1; digit; digit >>= 1, rest <<= 1) {
        if (rest >= 2 * root + digit) {
            rest -= 2 * root + digit;
            root += digit;
        }
    }
    return ((uint64_t)((exponent + 1023) / 2 - 1) << 52) + ((root + 1) >> 1);
}
