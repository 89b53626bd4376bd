	.section	.text,"ax",%progbits
	.arm
	.p2align	2, 0
	.globl	four_bytes
	.type	four_bytes, %function
four_bytes:
.LF0_start:
	.fnstart
.LF0_0:
	vld1.8	{d16[0]}, [r0]
	add	r2, r0, #1
	vld1.8	{d16[1]}, [r2]
	add	r2, r0, #2
	vld1.8	{d16[2]}, [r2]
	add	r0, r0, #3
	vld1.8	{d16[3]}, [r0]
	vadd.i8	d16, d16, d16
	vst1.32	{d16[0]}, [r1:32]
	bx	lr
.LF0_end:
	.size	four_bytes, .LF0_end-.LF0_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	swap_members
	.type	swap_members, %function
swap_members:
.LF1_start:
	.fnstart
.LF1_0:
	vld1.8	{d16, d17}, [r0]
	vmov.f64	d18, d17
	vmov.f64	d19, d16
	vuzp.16	d19, d18
	vzip.16	d18, d19
	vmov.f64	d16, d18
	vmov.f64	d17, d19
	vst1.8	{d16, d17}, [r1]
	bx	lr
.LF1_end:
	.size	swap_members, .LF1_end-.LF1_start
	.fnend
