; error: a required tail call whose arguments or result do not fit
; Its arguments would take the registers in which the variadic ones are passed on.
target triple = "armv7-unknown-linux-gnueabihf"

declare i32 @g(i32, i32, i32)

define i32 @f(i32 %a, ...) {
  %square = mul i32 %a, %a
  %result = musttail call i32 @g(i32 %a, i32 7, i32 %square)
  ret i32 %result
}
