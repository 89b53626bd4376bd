; What handlers and kernels write. Execute-only code gets no pool, and a string stays whole, because
; Linux's build reads its structures' offsets from the listing.
target triple = "thumbv7a-none-eabi"

define void @handler() naked nounwind "target-features"="+execute-only" {
  call void asm sideeffect "srsfd sp!, #19; rfefd sp!; movs pc, lr; ldrsbt r0, [r1]; mrc p15, 0, pc, c7, c14, 3", ""()
  call void asm sideeffect "ldr r0, =elsewhere; bl \221f\22; .ascii \22->SIZE $0\22", "i"(i32 12)
  unreachable
}
