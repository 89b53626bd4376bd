	.section	.text,"ax",%progbits
	.arm
	.p2align	2, 0
	.globl	twice
	.type	twice, %function
twice:
.LF1_start:
	.fnstart
	.cantunwind
.LF1_0:
	vadd.i8	d0, d0, d0
	bx	lr
.LF1_end:
	.size	twice, .LF1_end-.LF1_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	stack
	.type	stack, %function
stack:
.LF2_start:
	.fnstart
	.cantunwind
.LF2_0:
	mov	r0, sp
	bx	lr
.LF2_end:
	.size	stack, .LF2_end-.LF2_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	nearest
	.type	nearest, %function
nearest:
.LF3_start:
	.fnstart
	.cantunwind
.LF3_0:
	vrintn.f32	s0, s0
	bx	lr
.LF3_end:
	.size	nearest, .LF3_end-.LF3_start
	.fnend

	.section	.bss,"aw",%nobits
	.p2align	2, 0
	.globl	five
	.type	five, %object
five:
	.zero	5
	.size	five, 5
