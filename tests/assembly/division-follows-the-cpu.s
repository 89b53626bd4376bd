	.section	.text,"ax",%progbits
	.arm
	.p2align	2, 0
	.globl	by_instruction
	.type	by_instruction, %function
by_instruction:
.LF0_start:
	.fnstart
	.cantunwind
.LF0_0:
	sdiv	r0, r0, r1
	bx	lr
.LF0_end:
	.size	by_instruction, .LF0_end-.LF0_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	by_helper
	.type	by_helper, %function
by_helper:
.LF1_start:
	.fnstart
	.cantunwind
.LF1_0:
	push	{r4, lr}
	bl	__aeabi_idiv
	pop	{r4, pc}
.LF1_end:
	.size	by_helper, .LF1_end-.LF1_start
	.fnend
