	.section	.text,"ax",%progbits
	.arm
	.p2align	2, 0
	.globl	count
	.type	count, %function
count:
.LF0_start:
	.fnstart
.LF0_0:
	mov	r0, #2
	mov	r1, #1
	vmov	d18, r0, r1
	mov	r0, #4
	mov	r1, #3
	vmov	d19, r0, r1
	vmov.f64	d16, d18
	vmov.f64	d17, d19
	vmov	r1, r0, d16
	vmov	r3, r2, d17
	bx	lr
.LF0_end:
	.size	count, .LF0_end-.LF0_start
	.fnend
