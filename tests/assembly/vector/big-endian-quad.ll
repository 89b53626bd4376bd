; In core registers, the lanes lie in the order of memory: r0 to r3 get 1, 2, 3 and 4.
; flags: -mattr=+neon
target triple = "armebv7a-none-eabi"

define <4 x i32> @count() {
  ret <4 x i32> <i32 1, i32 2, i32 3, i32 4>
}
