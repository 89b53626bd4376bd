; A function's own attributes can name a core that is not served.
; error: ARMv4
target triple = "armv7-none-eabi"

define void @f() "target-cpu"="strongarm" {
  ret void
}
