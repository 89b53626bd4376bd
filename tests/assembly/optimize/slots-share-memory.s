	.section	.text,"ax",%progbits
	.arm
	.p2align	2, 0
	.globl	in_turn
	.type	in_turn, %function
in_turn:
.LF3_start:
	.fnstart
	.cantunwind
.LF3_0:
	push	{lr}
	sub	sp, sp, #260
	mov	r0, sp
	bl	fill
	mov	r0, sp
	bl	fill
	add	sp, sp, #260
	pop	{pc}
.LF3_end:
	.size	in_turn, .LF3_end-.LF3_start
	.fnend
