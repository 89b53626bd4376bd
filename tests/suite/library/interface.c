// The parts of the C interface that examples/jit.c leaves out: mistakes, vectors, flat code, objects.
#include <armlet.h>
#include <assert.h>
#include <stdio.h>
#include <string.h>

static const armlet_type words[] = {ARMLET_I32, ARMLET_I32};
static const armlet_signature binop = {words, 2, words, 1, 0};

static bool said(const char *part) { return strstr(armlet_error(), part); }

static void keep_start(void *context, const void *bytes, size_t size) {
    memcpy(context, bytes, size < 255 ? size : 255);
}

static void mistakes(armlet_module *m, armlet_symbol f) {
    assert(!armlet_module_new("x86_64-linux-gnu", NULL, NULL) && said("32-bit ARM"));
    assert(!armlet_begin(NULL, f) && said("null"));
    assert(!armlet_begin(m, 99) && said("99 is not a symbol"));
    assert(!armlet_param(m, 0) && !armlet_finish(m) && said("no function has been begun"));

    assert(armlet_begin(m, f) && !armlet_begin(m, f));
    armlet_value stale = armlet_param(m, 0);
    armlet_binary(m, ARMLET_ADD, stale, armlet_float(m, ARMLET_F32, 1));
    assert(!armlet_finish(m) && strstr(armlet_error(), "in function `f`: block0") == armlet_error());

    assert(armlet_begin(m, f));
    armlet_param(m, 0);
    armlet_return(m, &stale, 1);
    assert(!armlet_finish(m) && said("block0: `armlet_return`") && said("not a value"));

    assert(armlet_begin(m, f));
    armlet_unary(m, (armlet_unary_op)1000, armlet_param(m, 0));
    assert(!armlet_finish(m) && said("1000 is not the code"));

    assert(armlet_begin(m, f));
    armlet_param(m, 0);
    armlet_unary(m, ARMLET_NEG, armlet_new_block(m));
    assert(!armlet_finish(m) && said("not a value"));

    assert(armlet_begin(m, f));
    armlet_binary(m, ARMLET_OVERFLOW_SUB_SIGNED, armlet_param(m, 0), armlet_param(m, 1));
    assert(!armlet_finish(m) && said("is not the code of any binary"));
    assert(!armlet_set_level(m, ARMLET_I8) && !armlet_set_level(m, 0));

    assert(!armlet_import_function(m, "g", &(armlet_signature){words, 2, words, 1, 0x80}) && said("flags"));
    assert(!armlet_find_symbol(m, "g") && armlet_find_symbol(m, "f") == f);
}

// For x = 1, the bytes of y with 200 added to each, saturated and reversed. For x = 2, a trap.
static void build(armlet_module *m, armlet_symbol f) {
    assert(armlet_begin(m, f));
    armlet_symbol amount = armlet_define_data(m, "amount", "\xc8", 1, 1, true);
    armlet_block one = armlet_new_block(m), two = armlet_new_block(m), other = armlet_new_block(m);
    armlet_value y = armlet_param(m, 1);
    armlet_switch(m, armlet_param(m, 0), (armlet_case[]){{1, one}, {2, two}}, 2, other);

    assert(armlet_is_ended(m));
    armlet_enter(m, one);
    assert(!armlet_is_ended(m) && armlet_current_block(m) == one);
    armlet_value pair = armlet_vector(m, ARMLET_I32X2, (armlet_value[]){y, y}, 2);
    armlet_value byte = armlet_load(m, ARMLET_I8, armlet_address(m, amount), 0, ARMLET_VOLATILE);
    armlet_value sum = armlet_binary(m, ARMLET_SATURATING_ADD_UNSIGNED, armlet_splat(m, ARMLET_I8X8, byte),
                                     armlet_cast(m, ARMLET_CAST_BITS, pair, ARMLET_I8X8));
    armlet_type type;
    assert(armlet_type_of(m, sum, &type) && type == ARMLET_I8X8);
    armlet_value reversed = armlet_shuffle(m, sum, sum, (uint8_t[]){3, 2, 1, 0}, 4);
    armlet_return(m, (armlet_value[]){armlet_cast(m, ARMLET_CAST_BITS, reversed, ARMLET_I32)}, 1);
    armlet_enter(m, two);
    armlet_trap(m, 5);
    armlet_enter(m, other);
    armlet_tail_call(m, armlet_import_function(m, "elsewhere", &binop), (armlet_value[]){y, y}, 2);

    char listing[256] = "";
    assert(armlet_print(m, keep_start, listing) && strstr(listing, "switch"));
    assert(armlet_finish(m));
}

static bool resolve(void *context, const char *name, uint32_t *address) {
    *address = *(uint32_t *)context;
    return strcmp(name, "elsewhere") == 0;
}

static void find_import(void *context, const armlet_relocation *relocation) {
    if (relocation->import) *(armlet_relocation *)context = *relocation;
}

static void find_trap(void *context, uint32_t address, uint32_t code) {
    if (code == 5) *(uint32_t *)context = address;
}

static void flat_code(armlet_module *m) {
    armlet_flat *flat = armlet_flat_new(m);
    uint32_t elsewhere = 0x12345679, amount = 0, trap = 0, code = 0;
    assert(!armlet_flat_place(flat, 0x1000, 0x8000, NULL, NULL) && said("`elsewhere`"));
    assert(armlet_flat_place(flat, 0x1000, 0x8000, resolve, &elsewhere));

    armlet_relocation import = {0};
    assert(armlet_flat_relocations(flat, find_import, &import) && import.elf_type == 2);
    assert(memcmp(armlet_flat_segment(flat, import.segment).bytes + import.offset, &elsewhere, 4) == 0);
    assert(armlet_flat_segment(flat, ARMLET_DATA).bytes[0] == 200);

    const armlet_map *map = armlet_flat_map(flat);
    assert(armlet_map_address(map, "amount", &amount) && amount == 0x8000);
    assert(armlet_map_traps(map, find_trap, &trap) && armlet_map_trap_code(map, trap, &code) && code == 5);
    armlet_flat_free(flat);
}

static uint32_t product(uint32_t a, uint32_t b) { return a * b; }

int main(int argc, char **argv) {
    (void)argv;
    assert(armlet_version() == ARMLET_VERSION);
    armlet_jit *jit = armlet_jit_new();
    armlet_module *m = armlet_jit_module_new(jit, argc > 1);
    assert(armlet_set_level(m, argc > 1 ? ARMLET_O0 : ARMLET_O2));
    armlet_symbol symbol = armlet_declare_function(m, "f", &binop);
    mistakes(m, symbol);
    build(m, symbol);
    flat_code(m);

    char object[256];
    assert(armlet_write_object(m, keep_start, object) && memcmp(object, "\177ELF", 4) == 0);

    assert(armlet_jit_define(jit, "elsewhere", (void *)product));
    armlet_loaded *code = armlet_jit_load(jit, m);
    uint32_t (*f)(uint32_t, uint32_t) = armlet_loaded_address(code, "f");
    assert(f(1, 0x01024003) == 0xcbffcac9 && f(9, 7) == 49);
    assert(!armlet_loaded_address(code, "g") && said("defines no"));

    // A module may be freed in the middle of a function.
    assert(armlet_begin(m, armlet_declare_function(m, "g", &binop)));
    armlet_module_free(m);
    armlet_loaded_free(code);
    armlet_jit_free(jit);
    puts("done");
}
