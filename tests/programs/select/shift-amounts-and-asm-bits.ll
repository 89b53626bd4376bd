; A 64-bit shift whose amount is a constant, though not a literal one.
; An `i1` from inline assembly is the low bit of its register, whichever output it is.
; targets: not thumb1

define i64 @left(i64 %a) noinline {
  %amount = zext i32 40 to i64
  %r = shl i64 %a, %amount
  ret i64 %r
}

define i64 @right(i64 %a) noinline {
  %amount = freeze i64 32
  %r = lshr i64 %a, %amount
  ret i64 %r
}

define i64 @signed(i64 %a) noinline {
entry:
  br label %next
next:
  %amount = phi i64 [ 36, %entry ]
  %r = ashr i64 %a, %amount
  ret i64 %r
}

define i32 @main() {
  %left = call i64 @left(i64 u0x8123456789abcdef)
  %right = call i64 @right(i64 u0x8123456789abcdef)
  %signed = call i64 @signed(i64 u0x8123456789abcdef)
  %bad.left = icmp ne i64 %left, u0xabcdef0000000000
  %bad.right = icmp ne i64 %right, u0x0000000081234567
  %bad.signed = icmp ne i64 %signed, u0xfffffffff8123456
  %some = or i1 %bad.left, %bad.right
  %shifts = or i1 %some, %bad.signed
  %bits = call {i1, i1} asm "mov $0, #2; mov $1, #2", "=r,=r"()
  %bad.bit = extractvalue {i1, i1} %bits, 1
  %any = or i1 %shifts, %bad.bit
  %status = zext i1 %any to i32
  ret i32 %status
}
