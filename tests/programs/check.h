// For programs that check themselves: a check that fails says where, and exits with status 1.
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))
#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
