// A call through a pointer of the wrong type traps, and one of the right type does not.
// clang-flags: -fsanitize=kcfi
// targets: arm thumb v5 thumb1
#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t is_expected;
static void trapped(int number) { _exit(!is_expected); }

int successor(int x) { return x + 1; }
int (*volatile right)(int) = successor;
int (*volatile wrong)(char *, int) = (int (*)(char *, int))successor;

int main(void) {
  signal(SIGILL, trapped);
  signal(SIGTRAP, trapped);
  if (right(1) != 2) return 2;
  is_expected = 1;
  wrong(0, 0);
  return 3;
}
