// Catches are tried in order, cleanups run on the way, and a filter stops what it does not list.
// clang-flags: -std=c++14
#include <exception>

#include "check.h"

struct Base {
  virtual ~Base() {}
};
struct Derived : Base {};
template <int> struct Numbered {};

static int cleanups;
struct Guard {
  ~Guard() { cleanups++; }
};

NOINLINE static void raise(int which) {
  switch (which) {
    case 0: throw 1;
    case 1: throw Derived();
    case 2: throw Base();
    case 3: throw "text";
    case 4: throw Numbered<70>();
    case 5: throw 1.0;
  }
}

// More than 63 types, so that a selector takes two bytes.
template <int n> inline __attribute__((always_inline)) int nest(int which) {
  try {
    return nest<n - 1>(which);
  } catch (Numbered<n>) {
    return 100 + n;
  }
}
template <> inline int nest<0>(int which) { return raise(which), -1; }

NOINLINE static int classify(int which) {
  try {
    Guard guard;
    try {
      return nest<80>(which);
    } catch (Derived &) {
      return 1;
    } catch (int) {
      raise(3);
    }
  } catch (Base &) {
    return 2;
  } catch (const char *) {
    return 3;
  } catch (...) {
    return 5;
  }
  return -2;
}

NOINLINE static void filtered(int which) throw(int, Base) { raise(which); }

// The calls before and after the `try` have no pad, and must still let an exception pass.
NOINLINE static void around(int before, int after) {
  raise(before);
  try {
    raise(0);
  } catch (int) {
  }
  raise(after);
}

template <class Type, class Body> static bool throws(Body body) {
  try {
    body();
  } catch (Type &) {
    return true;
  }
  return false;
}

NOINLINE static void promises(int which) noexcept { raise(which); }

int main() {
  const int expected[] = {3, 1, 2, 3, 170, 5, -1};
  for (int which = 0; which < 7; which++) CHECK(classify(which) == expected[which]);
  CHECK(cleanups == 7);

  std::set_unexpected([] { throw 42; });
  CHECK(throws<Derived>([] { filtered(1); }));
  CHECK(throws<int>([] { filtered(5); }));
  CHECK(throws<double>([] { around(5, 6); }));
  CHECK(throws<Base>([] { around(6, 2); }));

  std::set_terminate([] { _Exit(0); });
  throws<int>([] { promises(0); });
  return 1;
}
