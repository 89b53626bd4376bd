// Each thread has its own copy, from the first value or from zeros.
// flags: -emulated-tls
// link-flags: -pthread
// targets: arm thumb thumb1
#include <pthread.h>
#include <stdint.h>
#include "check.h"

_Thread_local int depth = 5;
static _Thread_local _Alignas(64) long long zeros[9];

static void *change(void *unused) {
  CHECK(depth == 5 && zeros[8] == 0 && (uintptr_t)zeros % 64 == 0);
  depth = 6, zeros[8] = 7;
  return 0;
}

int main(void) {
  pthread_t thread;
  depth = 1, zeros[8] = 2;
  pthread_create(&thread, 0, change, 0);
  pthread_join(thread, 0);
  CHECK(depth == 1 && zeros[8] == 2);
}
