// A QEMU 7.2 plugin that counts, for each translated block, its runs, the runs that ended in a
// taken branch, and its memory accesses. Debian ships no header for the plugin interface, so the
// few calls are declared here. The counts are exact while the guest runs one thread at a time.
// It also samples the run: at even intervals, it lists the blocks of the next few instructions.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { NO_REGISTERS = 0, INLINE_ADD_U64 = 0, READS_AND_WRITES = 3 };
// In instructions. The interval is prime, so that it does not fall into step with a loop.
enum { INTERVAL = 250007, WINDOW = 500 };

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t, void *translated));
void qemu_plugin_register_vcpu_tb_exec_cb(void *translated, void (*)(unsigned, void *), int, void *);
void qemu_plugin_register_vcpu_mem_inline(void *insn, int rw, int op, void *sum, uint64_t step);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*)(uint64_t, void *), void *);
uint64_t qemu_plugin_tb_vaddr(const void *translated);
size_t qemu_plugin_tb_n_insns(const void *translated);
void *qemu_plugin_tb_get_insn(const void *translated, size_t index);
size_t qemu_plugin_insn_size(const void *insn);
void qemu_plugin_outs(const char *text);

int qemu_plugin_version = 1;

struct block {
  uint64_t start, end, length, runs, taken, accesses;
  struct block *older;
};

static struct block before_start, *newest, *running = &before_start;
static uint64_t executed, window_start = INTERVAL;

static void sample(const struct block *block) {
  char line[64];
  snprintf(line, sizeof line, "sample %" PRIu64 " %" PRIu64 "\n", block->start, block->end);
  qemu_plugin_outs(line);
  if (executed >= window_start + WINDOW) window_start += INTERVAL;
}

static void enter(unsigned cpu, void *data) {
  struct block *block = data;
  running->taken += running->end != block->start;
  block->runs++;
  running = block;
  executed += block->length;
  if (executed >= window_start) sample(block);
}

static void instrument(uint64_t id, void *translated) {
  struct block *block = calloc(1, sizeof *block);
  block->start = block->end = qemu_plugin_tb_vaddr(translated);
  block->length = qemu_plugin_tb_n_insns(translated);
  for (size_t i = 0; i < block->length; i++) {
    void *insn = qemu_plugin_tb_get_insn(translated, i);
    block->end += qemu_plugin_insn_size(insn);
    qemu_plugin_register_vcpu_mem_inline(insn, READS_AND_WRITES, INLINE_ADD_U64, &block->accesses, 1);
  }
  block->older = newest;
  newest = block;
  qemu_plugin_register_vcpu_tb_exec_cb(translated, enter, NO_REGISTERS, block);
}

static void report(uint64_t id, void *unused) {
  for (struct block *b = newest; b; b = b->older) {
    char line[160];
    snprintf(line, sizeof line, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
             b->start, b->end, b->length, b->runs, b->taken, b->accesses);
    qemu_plugin_outs(line);
  }
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, instrument);
  qemu_plugin_register_atexit_cb(id, report, NULL);
  return 0;
}
