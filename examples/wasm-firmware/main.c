// Firmware with two instances of a WebAssembly plug-in, and no heap, MMU or C library.
// docs/webassembly.md has the commands that build it and boot it.
#include "plugin.h"

enum { WRITE_STRING = 0x04, EXIT = 0x18, SUCCESS = 0x20026, FAILURE = 0x20023 };

static void semihost(uint32_t operation, uintptr_t argument) {
  register uint32_t r0 __asm__("r0") = operation;
  register uintptr_t r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static void print(const char *text) { semihost(WRITE_STRING, (uintptr_t)text); }

// The plug-in's import `board.show`.
armlet_wasm_status plugin_board_show(armlet_wasm_instance *caller, int32_t count) {
  const char digit[] = {'0' + count % 10, '\n', 0};
  print(caller->data);
  print(digit);
  return ARMLET_WASM_OK;
}

static bool run(void) {
  const armlet_wasm_limits limits = {.stack_size = 2048, .memory_size = 256};
  uint64_t arena[160];
  armlet_wasm_store store;
  armlet_wasm_store_init(&store, &limits, arena, sizeof arena);

  armlet_wasm_instance *left, *right;
  if (plugin_instantiate(&store, &left) || plugin_instantiate(&store, &right)) return false;
  left->data = "left: ";
  right->data = "right: ";
  if (plugin_count(left, 2) || plugin_count(right, 3)) return false;

  // Unchecked, this would overwrite the other instance's count.
  uint8_t *from = armlet_wasm_memory_at(left->memory, 0, 4), *to = armlet_wasm_memory_at(right->memory, 0, 4);
  print(armlet_wasm_describe(plugin_poke(left, to - from)));
  print("\n");
  return !plugin_count(left, 2) && !plugin_count(right, 3);
}

void reset(void) { semihost(EXIT, run() ? SUCCESS : FAILURE); }

static void fault(void) { semihost(EXIT, FAILURE); }

__attribute__((section(".vectors"), used)) static void (*const vectors[4])(void) = {
    (void (*)(void))0x20004000, reset, fault, fault};
