// Data, register pairs and small aggregates keep the target's byte order, in memory and in calls
// to code that clang compiled.
#include <stdarg.h>
#include <stdint.h>

#define CHECK(condition) do { if (!(condition)) return __LINE__; } while (0)
#define IS_BIG (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

struct Three { uint8_t a, b, c; };
struct Six { uint16_t a, b, c; };
struct Fields { unsigned high : 3, middle : 17; long long wide : 40; };
struct Floats { float x, y; };
typedef uint16_t Lanes __attribute__((vector_size(16)));

uint64_t join(int gap, uint64_t a, uint64_t on_stack);
double halve(int gap, double x, double on_stack);
struct Three rotate(struct Three three, struct Six six);
struct Floats swap(struct Floats pair);
uint64_t sum_all(int count, ...);
Lanes add_lanes(int gap, Lanes a, Lanes b);
int call_back(uint64_t (*function)(int, uint64_t, double, struct Three));

#ifdef OTHER_COMPILER
uint64_t join(int gap, uint64_t a, uint64_t on_stack) { return a + (on_stack >> 32) + gap; }
double halve(int gap, double x, double on_stack) { return x / 2 + on_stack + gap; }
struct Three rotate(struct Three t, struct Six s) { return (struct Three){t.b + s.a, t.c + s.b, t.a + s.c}; }
struct Floats swap(struct Floats pair) { return (struct Floats){pair.y, pair.x}; }
Lanes add_lanes(int gap, Lanes a, Lanes b) { return a + b + (Lanes){gap}; }

uint64_t sum_all(int count, ...) {
  va_list list;
  va_start(list, count);
  uint64_t sum = va_arg(list, uint64_t);
  sum += va_arg(list, double);
  return sum + va_arg(list, struct Three).c;
}

int call_back(uint64_t (*function)(int, uint64_t, double, struct Three)) {
  return function(1, 0x200000003, 4.0, (struct Three){5, 6, 7}) == 0x20000000e;
}
#else
static uint64_t called_back(int a, uint64_t b, double c, struct Three d) { return a + b + (int)c + d.b; }

volatile union { uint64_t whole; uint32_t words[2]; uint16_t halves[4]; uint8_t bytes[8]; double real; } cell = {0x0102030405060708};
volatile struct __attribute__((packed)) { char gap; uint64_t whole; } unaligned = {1, 0x1122334455667788};
volatile struct Fields fields = {5, 0x12345, -0x123456789a};
volatile unsigned _BitInt(100) wide = (unsigned _BitInt(100))0x123456789 << 60;
volatile Lanes lanes = {1, 2, 3, 4, 5, 6, 7, 8};
volatile int64_t dividend = -0x123456789abcdef, divisor = 0x100000001;
uint64_t counter = 0xffffffff;

int main(void) {
  CHECK(cell.bytes[0] == (IS_BIG ? 1 : 8) && cell.halves[1] == (IS_BIG ? 0x304 : 0x506));
  CHECK((uint32_t)cell.whole == 0x5060708 && cell.words[!IS_BIG] == 0x1020304);
  cell.real = 1.1;
  CHECK(cell.words[!IS_BIG] == 0x3ff19999 && cell.whole == 0x3ff199999999999a);
  cell.whole += 1ull << 52;
  CHECK(cell.real == 2.2 && cell.real * cell.real > 4.83 && (int64_t)(cell.real * 1e10) == 22000000000);
  unaligned.whole += 0x100000001;
  CHECK(unaligned.whole == 0x1122334555667789 && ((volatile uint8_t *)&unaligned)[1] == (IS_BIG ? 0x11 : 0x89));
  fields.middle += 1;
  CHECK(fields.high == 5 && fields.middle == 0x12346 && fields.wide == -0x123456789a);
  CHECK((uint64_t)(wide * 3 >> 60) == 0x369d0369b);
  CHECK(dividend / divisor == -0x1234567 && dividend % divisor == -0x88888888ll);
  CHECK((double)dividend == -0x1.23456789abcdfp56 && dividend << (divisor & 63) == -0x2468acf13579bde);
#if __GCC_ATOMIC_LLONG_LOCK_FREE == 2
  CHECK(__atomic_add_fetch(&counter, 1, __ATOMIC_SEQ_CST) == 0x100000000 && counter == 0x100000000);
#endif

  CHECK(join(1, 0x200000003, 0x400000005) == 0x200000008);
  CHECK(halve(1, 1.1, 0.25) == 1.1 / 2 + 0.25 + 1);
  struct Three three = rotate((struct Three){1, 2, 3}, (struct Six){10, 20, 30});
  CHECK(three.a == 12 && three.b == 23 && three.c == 31);
  CHECK(swap((struct Floats){1.5f, 2.5f}).x == 2.5f);
  CHECK(sum_all(3, 0x100000002ull, 3.0, three) == 0x100000024);
  CHECK(call_back(called_back));
  Lanes sum = add_lanes(100, lanes, lanes);
  CHECK(sum[0] == 102 && sum[1] == 4 && sum[2] == 6 && sum[7] == 16);
  return 0;
}
#endif
