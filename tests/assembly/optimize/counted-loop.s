	.section	.text,"ax",%progbits
	.arm
	.p2align	2, 0
	.globl	scale
	.type	scale, %function
scale:
.LF0_start:
	.fnstart
	.cantunwind
.LF0_0:
	movw	r12, #22136
	movt	r12, #4660
.LF0_1:
	ldrsh	r3, [r1], #2
	eor	r3, r3, r12
	str	r3, [r0], #4
	subs	r2, r2, #1
	bne	.LF0_1
.LF0_2:
	bx	lr
.LF0_end:
	.size	scale, .LF0_end-.LF0_start
	.fnend
