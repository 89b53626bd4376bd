	.section	.text,"ax",%progbits
	.arm
	.p2align	2, 0
	.globl	twice
	.type	twice, %function
twice:
.LF0_start:
	.fnstart
	.cantunwind
.LF0_0:
	vcmp.f32	s0, s1
	vmrs	APSR_nzcv, fpscr
	movmi	r1, r0
	vmov.f32	s2, s1
	vmovmi.f32	s2, s0
	vstr	s2, [r2]
	vcmp.f32	s2, s1
	vmrs	APSR_nzcv, fpscr
	movpl	r1, #0
	mov	r0, r1
	bx	lr
.LF0_end:
	.size	twice, .LF0_end-.LF0_start
	.fnend
