; error: in function `f`: line 2 of the assembly: unknown instruction
target triple = "armv7-unknown-linux-gnueabihf"

define void @f() {
  call void asm sideeffect "nop\0Afrob r0", ""()
  ret void
}
