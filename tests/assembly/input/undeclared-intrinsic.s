	.section	.text,"ax",%progbits
	.arm
	.p2align	2, 0
	.globl	swap
	.type	swap, %function
swap:
.LF0_start:
	.fnstart
.LF0_0:
	rev	r0, r0
	bx	lr
.LF0_end:
	.size	swap, .LF0_end-.LF0_start
	.fnend
