	.section	.text,"ax",%progbits
	.thumb
	.p2align	1, 0
	.globl	copy
	.type	copy, %function
copy:
.LF0_start:
	.fnstart
	.cantunwind
.LF0_0:
	ldrd	r2, r3, [r1, #8]
	dsb	sy
	strd	r2, r3, [r0]
	bx	lr
.LF0_end:
	.size	copy, .LF0_end-.LF0_start
	.fnend
