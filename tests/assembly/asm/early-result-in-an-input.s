	.section	.text,"ax",%progbits
	.arm
	.p2align	2, 0
	.globl	get
	.type	get, %function
get:
.LF0_start:
	.fnstart
	.save	{r4, r14}
.LF0_0:
	push	{r4, lr}
	bl	__get_user_4
	mov	r0, r2
	pop	{r4, pc}
.LF0_end:
	.size	get, .LF0_end-.LF0_start
	.fnend
