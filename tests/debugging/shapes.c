// The tests break at the lines that are marked.
enum kind { SQUARE, CIRCLE = -7 };

struct shape {
  enum kind kind;
  struct { int x, y; } centre;
  unsigned visible : 1, layer : 5;
  double sizes[2];
  const char *name;
};

struct many { int words[20]; };

struct shape unit = {CIRCLE, {3, -4}, 1, 17, {1.5, 2.5}, "unit"};
volatile int sink;

__attribute__((noinline)) int leaf(int value) {
  static int calls = 40;
  calls++;
  sink = value + calls; // leaf
  return sink;
}

static inline __attribute__((always_inline)) int inlined(int value) {
  int result = leaf(value + 1); // inlined
  return result * sink;
}

__attribute__((noinline)) int with_array(int count, struct many many) {
  volatile char bytes[count];
  bytes[0] = many.words[count];
  return inlined(count) + bytes[0]; // with_array
}

__attribute__((noinline)) double area(struct shape shape, int scale) {
  struct many many = {{9, 8}};
  double width = shape.sizes[0] * scale; // width
  {
    int scale = 5;
    sink = scale; // inner
  }
  return with_array(sink, many) * width; // area
}

int main(void) {
  return area(unit, 2) == 0; // main
}
