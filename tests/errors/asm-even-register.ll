; error: the constraints `Te` and `To` are not supported
target triple = "thumbv7m-none-eabi"

define i32 @f() {
  %even = call i32 asm "movs $0, #1", "=^Te"()
  ret i32 %even
}
