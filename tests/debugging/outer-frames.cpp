// Variables of optimised callers, seen from a callee.
#define NOINLINE __attribute__((noinline))

volatile int sink;
NOINLINE void stop() { sink = sink + 1; }
NOINLINE int opaque(int x) { return sink = x, sink; }

struct Pair {
  int first, second;
  Pair(int x) : first(x), second(x + 1) {}
  Pair(const Pair &other) : first(other.first), second(other.second) {}
};

NOINLINE float inner(float given) {
  float scaled = given * 100;
  stop();
  return given + scaled;
}

NOINLINE float outer(float factor) {
  float held = opaque(3);
  return inner(opaque(7)) + held * factor;
}

NOINLINE int by_value(Pair pair) {
  stop();
  return pair.second;
}

int main() { return outer(opaque(2)) + by_value(Pair(opaque(5))) == 0; }
