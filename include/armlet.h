/* armlet: a fast code generator for 32-bit ARM.
 *
 * This is the Rust library's interface in C. Its documentation (`cargo doc --open`) gives the
 * meaning of each operation under the same name, and docs/library.md is the introduction.
 *
 * Failure.  A function that fails gives false, NULL or 0, and leaves a message for armlet_error().
 *           The calls between armlet_begin() and armlet_finish() need no checks: the first mistake
 *           is kept, and armlet_finish() reports it.
 * Pointers. A null object, and a code or a handle that is unknown, stale or of the wrong kind, are
 *           reported. A handle means something only to its own module. Other pointers must be valid:
 *           strings are UTF-8 with a final NUL, and an array has the length given. Nothing that is
 *           passed in is kept. A callback must not unwind, nor use the object that calls it.
 * Threads.  A module is for one thread at a time. Any number may share what they take as `const`.
 */
#ifndef ARMLET_H
#define ARMLET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* That of this header: the major version times 1000000, the minor times 1000, and the patch. */
#define ARMLET_VERSION 1000
/* That of the library that is linked. */
uint32_t armlet_version(void);

/* The message of this thread's last failure. It lasts until the next. */
const char *armlet_error(void);

/* Enumerations. No two share a value, so one that is passed in place of another is reported. Later
 * versions may add more. The types are words, whatever size the compiler gives an enum. */

typedef uint32_t armlet_type;
enum {
    ARMLET_BOOL = 0x100, ARMLET_I8, ARMLET_I16, ARMLET_I32, ARMLET_I64, ARMLET_F32, ARMLET_F64,
    ARMLET_I8X8, ARMLET_I8X16, ARMLET_I16X4, ARMLET_I16X8, ARMLET_I32X2, ARMLET_I32X4, ARMLET_I64X2,
    ARMLET_F32X2, ARMLET_F32X4, ARMLET_F64X2
};
#define ARMLET_PTR ARMLET_I32

typedef uint32_t armlet_level;
enum {
    ARMLET_O0 = 0x200, ARMLET_O2
};

typedef uint32_t armlet_unary_op;
enum {
    ARMLET_NEG = 0x300, ARMLET_NOT, ARMLET_ABS, ARMLET_LEADING_ZEROS, ARMLET_TRAILING_ZEROS,
    ARMLET_COUNT_ONES, ARMLET_SWAP_BYTES, ARMLET_REVERSE_BITS, ARMLET_SQRT, ARMLET_FLOOR,
    ARMLET_CEIL, ARMLET_TRUNC, ARMLET_ROUND, ARMLET_ROUND_EVEN
};

typedef uint32_t armlet_binary_op;
enum {
    ARMLET_ADD = 0x400, ARMLET_SUB, ARMLET_MUL, ARMLET_DIV, ARMLET_DIV_SIGNED, ARMLET_DIV_UNSIGNED,
    ARMLET_REM, ARMLET_REM_SIGNED, ARMLET_REM_UNSIGNED, ARMLET_AND, ARMLET_OR, ARMLET_XOR,
    ARMLET_SHIFT_LEFT, ARMLET_SHIFT_RIGHT_SIGNED, ARMLET_SHIFT_RIGHT_UNSIGNED, ARMLET_ROTATE_LEFT,
    ARMLET_ROTATE_RIGHT, ARMLET_MIN, ARMLET_MIN_SIGNED, ARMLET_MIN_UNSIGNED, ARMLET_MIN_NUMBER,
    ARMLET_MAX, ARMLET_MAX_SIGNED, ARMLET_MAX_UNSIGNED, ARMLET_MAX_NUMBER,
    ARMLET_SATURATING_ADD_SIGNED, ARMLET_SATURATING_ADD_UNSIGNED, ARMLET_SATURATING_SUB_SIGNED,
    ARMLET_SATURATING_SUB_UNSIGNED, ARMLET_COPY_SIGN
};

typedef uint32_t armlet_overflow_op;
enum {
    ARMLET_OVERFLOW_ADD_SIGNED = 0x500, ARMLET_OVERFLOW_ADD_UNSIGNED, ARMLET_OVERFLOW_SUB_SIGNED,
    ARMLET_OVERFLOW_SUB_UNSIGNED, ARMLET_OVERFLOW_MUL_SIGNED, ARMLET_OVERFLOW_MUL_UNSIGNED
};

typedef uint32_t armlet_condition;
enum {
    ARMLET_EQUAL = 0x600, ARMLET_NOT_EQUAL, ARMLET_LESS, ARMLET_LESS_SIGNED, ARMLET_LESS_UNSIGNED,
    ARMLET_AT_MOST, ARMLET_AT_MOST_SIGNED, ARMLET_AT_MOST_UNSIGNED, ARMLET_GREATER,
    ARMLET_GREATER_SIGNED, ARMLET_GREATER_UNSIGNED, ARMLET_AT_LEAST, ARMLET_AT_LEAST_SIGNED,
    ARMLET_AT_LEAST_UNSIGNED, ARMLET_UNORDERED
};

typedef uint32_t armlet_cast_op;
enum {
    ARMLET_CAST_TRUNCATE = 0x700, ARMLET_CAST_ZERO_EXTEND, ARMLET_CAST_SIGN_EXTEND,
    ARMLET_CAST_SATURATE_SIGNED, ARMLET_CAST_SATURATE_UNSIGNED,
    ARMLET_CAST_SATURATE_SIGNED_TO_UNSIGNED, ARMLET_CAST_FLOAT, ARMLET_CAST_SIGNED_TO_FLOAT,
    ARMLET_CAST_UNSIGNED_TO_FLOAT, ARMLET_CAST_FLOAT_TO_SIGNED, ARMLET_CAST_FLOAT_TO_UNSIGNED,
    ARMLET_CAST_BITS
};

typedef uint32_t armlet_atomic_op;
enum {
    ARMLET_ATOMIC_SWAP = 0x800, ARMLET_ATOMIC_ADD, ARMLET_ATOMIC_SUB, ARMLET_ATOMIC_AND,
    ARMLET_ATOMIC_NAND, ARMLET_ATOMIC_OR, ARMLET_ATOMIC_XOR, ARMLET_ATOMIC_MIN_SIGNED,
    ARMLET_ATOMIC_MIN_UNSIGNED, ARMLET_ATOMIC_MAX_SIGNED, ARMLET_ATOMIC_MAX_UNSIGNED
};

typedef uint32_t armlet_ordering;
enum {
    ARMLET_RELAXED = 0x900, ARMLET_ACQUIRE, ARMLET_RELEASE, ARMLET_ACQ_REL, ARMLET_SEQ_CST
};

/* The last four are atomic. */
typedef uint32_t armlet_access;
enum {
    ARMLET_ALIGNED = 0xa00, ARMLET_UNALIGNED, ARMLET_VOLATILE, ARMLET_VOLATILE_UNALIGNED,
    ARMLET_ACCESS_RELAXED, ARMLET_ACCESS_ACQUIRE, ARMLET_ACCESS_RELEASE, ARMLET_ACCESS_SEQ_CST
};
/* The same access, with a promise that none of another class, from 0 to 255, touches its bytes. */
#define ARMLET_IN_CLASS(access, number) ((armlet_access)(access) | ((armlet_access)(number) + 1) << 16)

typedef uint32_t armlet_segment;
enum {
    ARMLET_TEXT = 0xb00, ARMLET_DATA
};

typedef uint32_t armlet_capability;
enum {
    ARMLET_HAS_SINGLE = 0xc00, ARMLET_HAS_DOUBLE, ARMLET_HAS_ROUNDING, ARMLET_HAS_UNALIGNED,
    ARMLET_HAS_VECTORS
};

/* Modules */

typedef struct armlet_module armlet_module;

/* Handles, of which none is 0. All but symbols last only until armlet_finish(). A symbol, a block
 * or a variable has only one, so == compares them. */
typedef uint32_t armlet_symbol, armlet_value, armlet_block, armlet_variable;

/* The flags of a signature. */
enum { ARMLET_VARIADIC = 1, ARMLET_RETURNS_TWICE = 2 };
/* One more flag, for tail calls with any arguments. `bytes` is less than 65536. */
#define ARMLET_RESERVING_STACK(bytes) ((uint32_t)(bytes) << 16)

typedef struct {
    const armlet_type *params;
    size_t param_count;
    const armlet_type *results;
    size_t result_count;
    uint32_t flags;
} armlet_signature;

/* The names are LLVM's, as in ("thumbv7em-none-eabihf", "cortex-m4", NULL). */
armlet_module *armlet_module_new(const char *triple, const char *cpu, const char *features);
void armlet_module_free(armlet_module *m);
/* For the functions that are begun from now on. It starts as ARMLET_O2. */
bool armlet_set_level(armlet_module *m, armlet_level level);

armlet_symbol armlet_declare_function(armlet_module *m, const char *name,
                                      const armlet_signature *signature);
armlet_symbol armlet_import_function(armlet_module *m, const char *name,
                                     const armlet_signature *signature);
armlet_symbol armlet_import_data(armlet_module *m, const char *name);
/* Writable data may have NULL for its bytes, which are then zeros. */
armlet_symbol armlet_define_data(armlet_module *m, const char *name, const void *bytes,
                                 uint32_t size, uint32_t align, bool is_writable);
bool armlet_write_address(armlet_module *m, armlet_symbol data, uint32_t offset, armlet_symbol to,
                          int32_t addend);
bool armlet_make_private(armlet_module *m, armlet_symbol symbol);
bool armlet_supply_helper(armlet_module *m, armlet_symbol function);
/* The symbol that has this name. */
armlet_symbol armlet_find_symbol(armlet_module *m, const char *name);

/* Called once, with all of the bytes. */
typedef void armlet_write(void *context, const void *bytes, size_t size);
bool armlet_write_object(armlet_module *m, armlet_write *write, void *context);

/* Functions. A module builds one at a time, and symbols may be declared meanwhile. */

bool armlet_begin(armlet_module *m, armlet_symbol function);
/* Compiles the function. If that fails, it may be begun again. */
bool armlet_finish(armlet_module *m);
/* A listing of the function as it stands. */
bool armlet_print(armlet_module *m, armlet_write *write, void *context);
/* False for a call without results, what a mistake gave, and a vector that has no armlet_type. */
bool armlet_type_of(armlet_module *m, armlet_value value, armlet_type *type);

armlet_value armlet_param(armlet_module *m, size_t n);
armlet_value armlet_variadic_arguments(armlet_module *m);
armlet_value armlet_int(armlet_module *m, armlet_type type, int64_t number);
/* For an exact F32 NaN, cast the bits of an armlet_int(). */
armlet_value armlet_float(armlet_module *m, armlet_type type, double number);
armlet_value armlet_address(armlet_module *m, armlet_symbol symbol);

armlet_value armlet_unary(armlet_module *m, armlet_unary_op op, armlet_value a);
armlet_value armlet_binary(armlet_module *m, armlet_binary_op op, armlet_value a, armlet_value b);
armlet_value armlet_fused_mul_add(armlet_module *m, armlet_value a, armlet_value b, armlet_value c);
/* Result 1 says whether it wrapped. */
armlet_value armlet_overflowing(armlet_module *m, armlet_overflow_op op, armlet_value a,
                                armlet_value b);
armlet_value armlet_compare(armlet_module *m, armlet_condition condition, armlet_value a,
                            armlet_value b);
armlet_value armlet_select(armlet_module *m, armlet_value condition, armlet_value yes,
                           armlet_value no);
armlet_value armlet_cast(armlet_module *m, armlet_cast_op op, armlet_value a, armlet_type to);
/* Result n of the instruction whose result 0 is `first`. */
armlet_value armlet_result(armlet_module *m, armlet_value first, size_t n);

void armlet_flush_subnormals(armlet_module *m, bool is_allowed);
armlet_value armlet_vector(armlet_module *m, armlet_type type, const armlet_value *lanes,
                           size_t count);
armlet_value armlet_splat(armlet_module *m, armlet_type type, armlet_value element);
armlet_value armlet_extract_lane(armlet_module *m, armlet_value vector, uint32_t lane);
armlet_value armlet_insert_lane(armlet_module *m, armlet_value vector, uint32_t lane,
                                armlet_value element);
armlet_value armlet_shuffle(armlet_module *m, armlet_value a, armlet_value b, const uint8_t *lanes,
                            size_t count);
armlet_value armlet_swizzle(armlet_module *m, armlet_value table, armlet_value indices);
armlet_value armlet_reduce(armlet_module *m, armlet_binary_op op, armlet_value vector);

armlet_value armlet_stack_slot(armlet_module *m, uint32_t size, uint32_t align);
armlet_value armlet_grow_stack(armlet_module *m, armlet_value size);
armlet_value armlet_load(armlet_module *m, armlet_type type, armlet_value address, int32_t offset,
                         armlet_access access);
void armlet_store(armlet_module *m, armlet_value value, armlet_value address, int32_t offset,
                  armlet_access access);
void armlet_copy_memory(armlet_module *m, armlet_value to, armlet_value from, armlet_value len);
void armlet_fill_memory(armlet_module *m, armlet_value to, armlet_value byte, armlet_value len);
armlet_value armlet_atomic(armlet_module *m, armlet_atomic_op op, armlet_value address,
                           armlet_value value, armlet_ordering ordering);
/* Result 1 says whether it was replaced. */
armlet_value armlet_compare_exchange(armlet_module *m, armlet_value address, armlet_value expected,
                                     armlet_value replacement, armlet_ordering ordering);
void armlet_fence(armlet_module *m, armlet_ordering ordering);

armlet_variable armlet_new_variable(armlet_module *m, armlet_type type);
armlet_value armlet_get(armlet_module *m, armlet_variable variable);
void armlet_set(armlet_module *m, armlet_variable variable, armlet_value value);
armlet_value armlet_phi(armlet_module *m, armlet_block block, armlet_type type);
void armlet_add_incoming(armlet_module *m, armlet_value phi, armlet_block from, armlet_value value);

armlet_value armlet_call(armlet_module *m, armlet_symbol callee, const armlet_value *args,
                         size_t count);
armlet_value armlet_call_indirect(armlet_module *m, const armlet_signature *signature,
                                  armlet_value callee, const armlet_value *args, size_t count);

armlet_block armlet_new_block(armlet_module *m);
armlet_block armlet_current_block(armlet_module *m);
/* Whether the current block has been ended. */
bool armlet_is_ended(armlet_module *m);
void armlet_enter(armlet_module *m, armlet_block block);
void armlet_mark_cold(armlet_module *m, armlet_block block);
void armlet_set_position(armlet_module *m, uint32_t position);
void armlet_trap_if(armlet_module *m, armlet_value condition, uint32_t code);

/* Each of these ends the current block. */
typedef struct {
    int64_t key;
    armlet_block to;
} armlet_case;
void armlet_jump(armlet_module *m, armlet_block to);
void armlet_branch(armlet_module *m, armlet_value condition, armlet_block yes, armlet_block no);
void armlet_switch(armlet_module *m, armlet_value value, const armlet_case *cases, size_t count,
                   armlet_block otherwise);
void armlet_return(armlet_module *m, const armlet_value *results, size_t count);
void armlet_tail_call(armlet_module *m, armlet_symbol callee, const armlet_value *args,
                      size_t count);
void armlet_tail_call_indirect(armlet_module *m, const armlet_signature *signature,
                               armlet_value callee, const armlet_value *args, size_t count);
void armlet_trap(armlet_module *m, uint32_t code);
void armlet_unreachable(armlet_module *m);

/* For a language's run time */

/* Whether the module's core has instructions for it. */
bool armlet_supports(armlet_module *m, armlet_capability capability);
/* An empty module for the same machine as `like`, with the pinned register set aside. */
armlet_module *armlet_module_new_pinned(armlet_module *like);
/* These two are for the functions that are begun from now on. */
bool armlet_set_trap_handler(armlet_module *m, armlet_symbol handler);
bool armlet_record_frames(armlet_module *m);
uint32_t armlet_argument_bytes(const armlet_signature *signature);

/* A module in which another thread can build the functions that are declared so far. It takes the
 * same symbols. */
armlet_module *armlet_fork(armlet_module *m);
/* Takes over the fork's functions, and frees it even if that fails. */
bool armlet_join(armlet_module *m, armlet_module *fork);

armlet_value armlet_pinned(armlet_module *m);
armlet_value armlet_swap_pinned(armlet_module *m, armlet_value replacement);
void armlet_limit_stack(armlet_module *m, int32_t offset, uint32_t code);
/* `guard` is 0 if the region has none. */
void armlet_set_fixed_bounds(armlet_module *m, uint32_t size, uint32_t guard, uint32_t code);
void armlet_set_growing_bounds(armlet_module *m, int32_t offset, uint32_t least, uint32_t code);
void armlet_check_bounds(armlet_module *m, armlet_value index, uint32_t size);

/* Maps: where placed code is. A signal handler may ask. False means that there is no such thing. */

typedef struct armlet_map armlet_map;

bool armlet_map_address(const armlet_map *map, const char *name, uint32_t *address);
bool armlet_map_trap_code(const armlet_map *map, uint32_t address, uint32_t *code);
bool armlet_map_position(const armlet_map *map, uint32_t address, uint32_t *position);
bool armlet_map_traps(const armlet_map *map,
                      void (*visit)(void *context, uint32_t address, uint32_t code), void *context);

/* Replaces `frame` with that of its caller. `read` gives a word of the stack. */
typedef struct {
    uint32_t pc, sp, lr;
} armlet_frame;
bool armlet_map_caller(const armlet_map *map, armlet_frame *frame,
                       uint32_t (*read)(void *context, uint32_t address), void *context);
/* Writes the function's name, with no NUL. */
bool armlet_map_function_at(const armlet_map *map, uint32_t address, armlet_write *write,
                            void *context);

/* A map as bytes, and back. These three are not for a signal handler. */
bool armlet_map_write(const armlet_map *map, armlet_write *write, void *context);
armlet_map *armlet_map_read(const void *bytes, size_t size);
/* Only for one from armlet_map_read(). */
void armlet_map_free(armlet_map *map);

/* Flat code, to place at any address from any host. It outlives its module. */

typedef struct armlet_flat armlet_flat;

/* After its `byte_count` bytes, a segment is zeros up to its `size`. */
typedef struct {
    const uint8_t *bytes;
    uint32_t byte_count, size, align;
} armlet_segment_info;

/* The address is that of `import`, or of `base` if that is NULL, plus `addend`. It lasts for
 * one call of `visit`, and later versions may add fields at its end. */
typedef struct {
    armlet_segment segment;
    uint32_t offset, elf_type;
    const char *import;
    armlet_segment base;
    int32_t addend;
} armlet_relocation;

armlet_flat *armlet_flat_new(armlet_module *m);
void armlet_flat_free(armlet_flat *flat);
/* `resolve` may be NULL if there are no imports. */
bool armlet_flat_place(armlet_flat *flat, uint32_t text, uint32_t data,
                       bool (*resolve)(void *context, const char *name, uint32_t *address),
                       void *context);
armlet_segment_info armlet_flat_segment(const armlet_flat *flat, armlet_segment segment);
bool armlet_flat_relocations(const armlet_flat *flat,
                             void (*visit)(void *context, const armlet_relocation *relocation),
                             void *context);
const armlet_map *armlet_flat_map(const armlet_flat *flat);

/* The JIT, on ARM Linux. Loaded code outlives its module and its JIT. */

typedef struct armlet_jit armlet_jit;
typedef struct armlet_loaded armlet_loaded;

armlet_jit *armlet_jit_new(void);
void armlet_jit_free(armlet_jit *jit);
/* A module for this core. */
armlet_module *armlet_jit_module_new(const armlet_jit *jit, bool is_thumb);
bool armlet_jit_define(armlet_jit *jit, const char *name, const void *address);
bool armlet_jit_search_process(armlet_jit *jit, bool is_allowed);
bool armlet_jit_write_perf_map(armlet_jit *jit);
armlet_loaded *armlet_jit_load(const armlet_jit *jit, armlet_module *m);
/* Frees the code, which must not be running. */
void armlet_loaded_free(armlet_loaded *loaded);
void *armlet_loaded_address(const armlet_loaded *loaded, const char *name);
const armlet_map *armlet_loaded_map(const armlet_loaded *loaded);

#ifdef __cplusplus
}
#endif

#endif
