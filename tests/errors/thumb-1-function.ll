; A function's own attributes can name a core that is not served.
; error: Thumb-1 cores
target triple = "thumbv7m-none-eabi"

define void @f() "target-cpu"="cortex-m0plus" {
  ret void
}
