; A handler saves the VFP registers that it writes, and the FPU's status.
; flags: -mtriple=armv7-none-eabihf
@level = global float 0.0

define void @scale() nounwind "interrupt"="IRQ" {
  %old = load float, ptr @level
  %new = fmul float %old, %old
  store float %new, ptr @level
  ret void
}

declare void @acknowledge()

define void @scale_and_call() nounwind "interrupt"="IRQ" {
  %old = load float, ptr @level
  %new = fneg float %old
  store float %new, ptr @level
  call void @acknowledge()
  ret void
}
