; No way out of secure code leaves a vector register, VPR or the saturation flag as it was, and a
; non-secure callee cannot change the rounding mode.
; flags(fpu): -mtriple=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55
; flags(integer): -mtriple=thumbv8.1m.main-none-eabi -mattr=+mve,+8msecext

define void @entry(ptr %callback) nounwind "cmse_nonsecure_entry" {
  call void %callback() "cmse_nonsecure_call"
  ret void
}
