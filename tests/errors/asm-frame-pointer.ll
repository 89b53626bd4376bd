; error: inline assembly uses r11, which points at this function
target triple = "armv7-unknown-linux-gnueabihf"

define void @f(i32 %size) {
  %array = alloca i8, i32 %size
  call void asm sideeffect "mov r11, #0", "r,~{r11}"(ptr %array)
  ret void
}
