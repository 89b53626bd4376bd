; error: inline assembly uses r11, which points at this function
target triple = "armv7-unknown-linux-gnueabihf"

define void @f() "frame-pointer"="all" {
  call void asm sideeffect "mov r11, #0", "~{r11}"()
  ret void
}
