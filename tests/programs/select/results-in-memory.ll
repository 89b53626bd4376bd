; A result too large for the registers comes back through a hidden pointer, from a tail call too.
; A `musttail` thunk passes on variadic arguments that it never names.

define {i8, i64, i32, i64} @make(i32 %a, i64 %b) noinline {
  %next = add i64 %b, 1
  %r0 = insertvalue {i8, i64, i32, i64} {i8 -3, i64 0, i32 0, i64 0}, i64 %b, 1
  %r1 = insertvalue {i8, i64, i32, i64} %r0, i32 %a, 2
  %r2 = insertvalue {i8, i64, i32, i64} %r1, i64 %next, 3
  ret {i8, i64, i32, i64} %r2
}

define {i8, i64, i32, i64} @relay(i32 %a, i64 %b) noinline {
  %r = tail call {i8, i64, i32, i64} @make(i32 %a, i64 %b)
  ret {i8, i64, i32, i64} %r
}

define i32 @sum(i32 %first, ...) noinline {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %at = load ptr, ptr %list
  %fourth.at = getelementptr i32, ptr %at, i32 3
  %second = load i32, ptr %at
  %fourth = load i32, ptr %fourth.at
  %some = add i32 %first, %second
  %all = add i32 %some, %fourth
  ret i32 %all
}

define i32 @thunk(i32 %first, ...) noinline {
  %product = call i32 (i32, ...) @sum(i32 %first, i32 %first, i32 0, i32 0, i32 0)
  %r = musttail call i32 (i32, ...) @sum(i32 %product, ...)
  ret i32 %r
}

define i32 @main() {
  %r = call {i8, i64, i32, i64} @relay(i32 7, i64 4294967295)
  %byte = extractvalue {i8, i64, i32, i64} %r, 0
  %word = extractvalue {i8, i64, i32, i64} %r, 2
  %pair = extractvalue {i8, i64, i32, i64} %r, 3
  %sum = call i32 (i32, ...) @thunk(i32 1, i32 20, i32 0, i32 0, i32 300)
  %e0 = icmp ne i8 %byte, -3
  %e1 = icmp ne i32 %word, 7
  %e2 = icmp ne i64 %pair, 4294967296
  %e3 = icmp ne i32 %sum, 322
  %e01 = or i1 %e0, %e1
  %e23 = or i1 %e2, %e3
  %wrong = or i1 %e01, %e23
  %status = zext i1 %wrong to i32
  ret i32 %status
}

declare void @llvm.va_start.p0(ptr)
