	.section	.text,"ax",%progbits
	.thumb
	.p2align	1, 0
	.globl	floats
	.type	floats, %function
floats:
.LF0_start:
	.fnstart
	.cantunwind
.LF0_0:
	vmov.f32	s0, s0
	vmov.32	r0, d1[1]
	vmov.32	d15[0], r1
	vmov	r0, r1, s3, s4
	vmov	s30, s31, r2, r3
	vmov	r0, s1
	vstmdb	sp!, {s16-s31}
.LF0_end:
	.size	floats, .LF0_end-.LF0_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	coprocessors
	.type	coprocessors, %function
coprocessors:
.LF1_start:
	.fnstart
	.cantunwind
.LF1_0:
	ldc	p11, c0, [r0], #128
	stcl	p1, c2, [r1, #-8]!
	ldcleq	p1, c3, [sp, #1020]
	stc2	p7, c15, [r2], {9}
.LF1_end:
	.size	coprocessors, .LF1_end-.LF1_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	modes
	.type	modes, %function
modes:
.LF2_start:
	.fnstart
	.cantunwind
.LF2_0:
	mrs	r0, sp_usr
	msr	spsr_hyp, r1
	ldmib	r0, {r1, lr}^
	srsib	sp!, #19
	rfeda	r0
.LF2_end:
	.size	modes, .LF2_end-.LF2_start
	.fnend
