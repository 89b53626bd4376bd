; Instructions that kernels and context switches write, and that the selector never makes.
target triple = "armv7a-none-eabihf"

define void @floats() naked nounwind "target-features"="+vfp4d16sp,-neon,+thumb-mode" {
  call void asm sideeffect "vmov s0, s0; vmov r0, d1[1]; vmov.32 d15[0], r1", ""()
  call void asm sideeffect "vmov r0, r1, s3, s4; fmsrr s30, s31, r2, r3; fmrs r0, s1; fstmdbs sp!, {s16-s31}", ""()
  unreachable
}

define void @coprocessors() naked nounwind {
  call void asm sideeffect "ldc p11, cr0, [r0], #32*4; stcl p1, c2, [r1, #-8]!; ldcleq p1, c3, [sp, #1020]; stc2 p7, c15, [r2], {9}", ""()
  unreachable
}

define void @modes() naked nounwind "target-features"="+virtualization" {
  call void asm sideeffect "mrs r0, SP_usr; msr spsr_hyp, r1; ldmib r0, {r1, lr}^; srsfa #19!; rfeda r0", ""()
  unreachable
}
