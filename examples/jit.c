/* Compiles and calls a function from C, and catches its trap.
 *
 *     cargo build --release -p armlet-capi
 *     cc -Iinclude examples/jit.c target/release/libarmlet.a -lm -o jit && ./jit [--thumb]
 */
#define _GNU_SOURCE
#include <armlet.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { TRAP_NO_SAMPLES = 7 };

static const armlet_map *map;
static sigjmp_buf recovery;
static uint32_t trap_code, trap_position;

static void check(bool succeeded) {
    if (!succeeded) {
        fprintf(stderr, "%s\n", armlet_error());
        exit(1);
    }
}

static double weigh(int32_t sample) { return sample * 0.5; }

/* double spread(const int16_t *samples, uint32_t count): cbrt of the mean of the squared weights. */
static void build_spread(armlet_module *m) {
    const armlet_type i32[] = {ARMLET_I32, ARMLET_I32}, f64[] = {ARMLET_F64};
    armlet_symbol spread = armlet_declare_function(m, "spread", &(armlet_signature){i32, 2, f64, 1, 0});
    armlet_symbol weight = armlet_import_function(m, "weigh", &(armlet_signature){i32, 1, f64, 1, 0});
    armlet_symbol root = armlet_import_function(m, "cbrt", &(armlet_signature){f64, 1, f64, 1, 0});
    check(armlet_begin(m, spread));

    armlet_value samples = armlet_param(m, 0), count = armlet_param(m, 1);
    armlet_value zero = armlet_int(m, ARMLET_I32, 0), one = armlet_int(m, ARMLET_I32, 1);
    armlet_variable index = armlet_new_variable(m, ARMLET_I32), sum = armlet_new_variable(m, ARMLET_F64);
    armlet_block turn = armlet_new_block(m), done = armlet_new_block(m);
    armlet_set_position(m, 10);
    armlet_trap_if(m, armlet_compare(m, ARMLET_EQUAL, count, zero), TRAP_NO_SAMPLES);
    armlet_jump(m, turn);

    armlet_enter(m, turn);
    armlet_set_position(m, 20);
    armlet_value offset = armlet_binary(m, ARMLET_SHIFT_LEFT, armlet_get(m, index), one);
    armlet_value sample = armlet_load(m, ARMLET_I16, armlet_binary(m, ARMLET_ADD, samples, offset), 0, ARMLET_ALIGNED);
    sample = armlet_cast(m, ARMLET_CAST_SIGN_EXTEND, sample, ARMLET_I32);
    armlet_value weighed = armlet_call(m, weight, &sample, 1);
    armlet_value square = armlet_binary(m, ARMLET_MUL, weighed, weighed);
    armlet_set(m, sum, armlet_binary(m, ARMLET_ADD, armlet_get(m, sum), square));
    armlet_set(m, index, armlet_binary(m, ARMLET_ADD, armlet_get(m, index), one));
    armlet_branch(m, armlet_compare(m, ARMLET_LESS_UNSIGNED, armlet_get(m, index), count), turn, done);

    armlet_enter(m, done);
    armlet_value divisor = armlet_cast(m, ARMLET_CAST_UNSIGNED_TO_FLOAT, count, ARMLET_F64);
    armlet_value mean = armlet_binary(m, ARMLET_DIV, armlet_get(m, sum), divisor);
    armlet_tail_call(m, root, &mean, 1);
    check(armlet_finish(m));
}

static void on_trap(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info;
    uint32_t pc = ((ucontext_t *)context)->uc_mcontext.arm_pc;
    if (!armlet_map_trap_code(map, pc, &trap_code)) abort();
    armlet_map_position(map, pc, &trap_position);
    siglongjmp(recovery, 1);
}

int main(int argc, char **argv) {
    (void)argv;
    armlet_jit *jit = armlet_jit_new();
    check(jit && armlet_jit_define(jit, "weigh", (void *)weigh));
    armlet_module *m = armlet_jit_module_new(jit, argc > 1);
    check(m);
    build_spread(m);
    armlet_loaded *code = armlet_jit_load(jit, m);
    check(code);
    armlet_module_free(m);
    armlet_jit_free(jit);

    double (*spread)(const int16_t *, uint32_t) = armlet_loaded_address(code, "spread");
    printf("%g\n", spread((const int16_t[]){-14, 10, -10, 6}, 4));

    map = armlet_loaded_map(code);
    sigaction(SIGILL, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    if (sigsetjmp(recovery, 1) == 0) spread(NULL, 0);
    printf("trap %u at position %u\n", trap_code, trap_position);
    armlet_loaded_free(code);
}
