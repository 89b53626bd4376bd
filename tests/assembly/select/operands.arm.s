	.section	.text,"ax",%progbits
	.arm
	.p2align	2, 0
	.globl	shifted
	.type	shifted, %function
shifted:
.LF0_start:
	.fnstart
	.cantunwind
.LF0_0:
	add	r0, r0, r1, lsl #3
	bx	lr
.LF0_end:
	.size	shifted, .LF0_end-.LF0_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	reversed
	.type	reversed, %function
reversed:
.LF1_start:
	.fnstart
	.cantunwind
.LF1_0:
	rsb	r0, r1, r0, asr #2
	bx	lr
.LF1_end:
	.size	reversed, .LF1_end-.LF1_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	by_register
	.type	by_register, %function
by_register:
.LF2_start:
	.fnstart
	.cantunwind
.LF2_0:
	eor	r0, r0, r1, lsl r2
	bx	lr
.LF2_end:
	.size	by_register, .LF2_end-.LF2_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	complemented
	.type	complemented, %function
complemented:
.LF3_start:
	.fnstart
	.cantunwind
.LF3_0:
	bic	r0, r0, r1, lsl #4
	bx	lr
.LF3_end:
	.size	complemented, .LF3_end-.LF3_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	negated_immediate
	.type	negated_immediate, %function
negated_immediate:
.LF4_start:
	.fnstart
	.cantunwind
.LF4_0:
	sub	r0, r0, #1200
	bx	lr
.LF4_end:
	.size	negated_immediate, .LF4_end-.LF4_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	inverted_immediate
	.type	inverted_immediate, %function
inverted_immediate:
.LF5_start:
	.fnstart
	.cantunwind
.LF5_0:
	bic	r0, r0, #65280
	bx	lr
.LF5_end:
	.size	inverted_immediate, .LF5_end-.LF5_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	two_immediates
	.type	two_immediates, %function
two_immediates:
.LF6_start:
	.fnstart
	.cantunwind
.LF6_0:
	add	r0, r0, #0x10000
	add	r0, r0, #4
	bx	lr
.LF6_end:
	.size	two_immediates, .LF6_end-.LF6_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	rotated
	.type	rotated, %function
rotated:
.LF7_start:
	.fnstart
	.cantunwind
.LF7_0:
	add	r0, r0, r1, ror #7
	bx	lr
.LF7_end:
	.size	rotated, .LF7_end-.LF7_start
	.fnend
