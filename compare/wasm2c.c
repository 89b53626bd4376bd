// As much of WASI as the benchmark's programs need, for the output of wasm2c 1.0.32.
#include <stdlib.h>
#include <unistd.h>

#include "app.h"

#define WASI(name, ...) Z_wasi_snapshot_preview1Z_##name(struct Z_wasi_snapshot_preview1_instance_t *wasi, __VA_ARGS__)

static Z_app_instance_t app;

static void *at(u32 address) { return Z_appZ_memory(&app)->data + address; }

u32 WASI(fd_write, u32 fd, u32 buffers, u32 count, u32 written) {
  u32 *pair = at(buffers), total = 0;
  for (; count--; pair += 2) total += write(fd, at(pair[0]), pair[1]);
  *(u32 *)at(written) = total;
  return 0;
}

u32 WASI(environ_sizes_get, u32 count, u32 size) { return *(u32 *)at(count) = *(u32 *)at(size) = 0; }

void WASI(proc_exit, u32 status) { exit(status); }

int main(void) {
  wasm_rt_init();
  Z_app_init_module();
  Z_app_instantiate(&app, NULL);
  Z_appZ__start(&app);
}
