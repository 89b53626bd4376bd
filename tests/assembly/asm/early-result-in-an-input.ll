; Linux's `get_user` fixes an input and an early result to the same register.
target triple = "armv7-unknown-linux-gnueabihf"

define i32 @get(ptr %from) {
  %both = call { i32, i32 } asm sideeffect "bl __get_user_4", "=&{r0},={r2},{r0},~{lr}"(ptr %from)
  %value = extractvalue { i32, i32 } %both, 1
  ret i32 %value
}
