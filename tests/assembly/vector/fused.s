	.section	.text,"ax",%progbits
	.arm
	.p2align	2, 0
	.globl	long_multiply_add
	.type	long_multiply_add, %function
long_multiply_add:
.LF0_start:
	.fnstart
.LF0_0:
	vmlal.u8	q0, d2, d3
	bx	lr
.LF0_end:
	.size	long_multiply_add, .LF0_end-.LF0_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	saturating_pack
	.type	saturating_pack, %function
saturating_pack:
.LF1_start:
	.fnstart
.LF1_0:
	vqshrun.s32	d0, q0, #6
	bx	lr
.LF1_end:
	.size	saturating_pack, .LF1_end-.LF1_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	by_lane
	.type	by_lane, %function
by_lane:
.LF2_start:
	.fnstart
.LF2_0:
	vmul.f32	q0, q0, d3[1]
	bx	lr
.LF2_end:
	.size	by_lane, .LF2_end-.LF2_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	choice
	.type	choice, %function
choice:
.LF3_start:
	.fnstart
.LF3_0:
	vorr	q8, q0, q0
	vcgt.s32	q0, q2, #0
	vbsl	q0, q1, q8
	bx	lr
.LF3_end:
	.size	choice, .LF3_end-.LF3_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	pair_sums
	.type	pair_sums, %function
pair_sums:
.LF4_start:
	.fnstart
.LF4_0:
	vld2.32	{d16, d17, d18, d19}, [r1:128]
	vadd.i32	q8, q8, q9
	vst1.8	{d16, d17}, [r0]!
	bx	lr
.LF4_end:
	.size	pair_sums, .LF4_end-.LF4_start
	.fnend
