; error: operand 0 of the inline assembly: it must be a constant
target triple = "armv7-unknown-linux-gnueabihf"

define void @f(i32 %x) {
  call void asm sideeffect "svc $0", "i"(i32 %x)
  ret void
}
