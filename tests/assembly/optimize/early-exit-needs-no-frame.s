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
	cmp	r0, #0
	bxeq	lr
	push	{r4, lr}
	mov	r4, r0
	bl	work
	mov	r0, r4
	bl	work
	pop	{r4, pc}
.LF1_end:
	.size	twice, .LF1_end-.LF1_start
	.fnend
