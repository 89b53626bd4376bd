// A JavaScript interpreter, whose values are 64-bit words.
#include "quickjs.h"
#include "sample.h"

static const char script[] =
    "const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2);"
    "class Point { constructor(x, y) { this.x = x; this.y = y; }"
    "  plus(p) { return new Point(this.x + p.x, this.y * 0.5 + p.y); } }"
    "let p = new Point(0, 0); for (let i = 0; i < 8000; i++) p = p.plus(new Point(i & 7, i / 3));"
    "const sieve = new Uint8Array(40000); let primes = [];"
    "for (let i = 2; i < sieve.length; i++)"
    "  if (!sieve[i]) { primes.push(i); for (let j = i * i; j < sieve.length; j += i) sieve[j] = 1; }"
    "const text = JSON.stringify(primes.map(n => n * 7919 % 10007).sort((a, b) => a - b));"
    "const seen = new Map();"
    "for (const m of text.matchAll(/\\d(\\d\\d),/g)) seen.set(m[1], (seen.get(m[1]) || 0) + 1);"
    "[fib(21), p.x, p.y, JSON.parse(text).length, seen.size, 3n ** 900n % 1000003n].join(' ')";

int main(void) {
  JSContext *context = JS_NewContext(JS_NewRuntime());
  JSValue result = JS_Eval(context, script, sizeof script - 1, "script", JS_EVAL_TYPE_GLOBAL);
  if (JS_IsException(result)) return 1;
  puts(JS_ToCString(context, result));
}
