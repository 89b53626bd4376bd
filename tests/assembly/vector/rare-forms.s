	.section	.text,"ax",%progbits
	.arm
	.p2align	2, 0
	.globl	halves_in_a_double
	.type	halves_in_a_double, %function
halves_in_a_double:
.LF0_start:
	.fnstart
.LF0_0:
	vmov.f64	d0, d1
	bx	lr
.LF0_end:
	.size	halves_in_a_double, .LF0_end-.LF0_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	brain_floats_in_a_quad
	.type	brain_floats_in_a_quad, %function
brain_floats_in_a_quad:
.LF1_start:
	.fnstart
.LF1_0:
	vorr	q0, q1, q1
	bx	lr
.LF1_end:
	.size	brain_floats_in_a_quad, .LF1_end-.LF1_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	frozen_mask
	.type	frozen_mask, %function
frozen_mask:
.LF2_start:
	.fnstart
.LF2_0:
	and	r0, r0, #1
	rsb	r0, r0, #0
	vmov.16	d16[0], r0
	vshr.s16	d16, d16, #15
	vneg.s16	d0, d16
	bx	lr
.LF2_end:
	.size	frozen_mask, .LF2_end-.LF2_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	coprocessor_transfers
	.type	coprocessor_transfers, %function
coprocessor_transfers:
.LF3_start:
	.fnstart
.LF3_0:
	ldc	p14, c5, [r0]
	stc2l	p1, c15, [r1]
	bx	lr
.LF3_end:
	.size	coprocessor_transfers, .LF3_end-.LF3_start
	.fnend
