	.section	.text,"ax",%progbits
	.arm
	.p2align	2, 0
	.globl	copy_if
	.type	copy_if, %function
copy_if:
.LF0_start:
	.fnstart
	.cantunwind
.LF0_0:
	ldm	r1, {r3, r12}
	cmp	r2, #9
	strgt	r2, [r1]
	stm	r0, {r3, r12}
	add	r0, r2, #1
	bx	lr
.LF0_end:
	.size	copy_if, .LF0_end-.LF0_start
	.fnend
