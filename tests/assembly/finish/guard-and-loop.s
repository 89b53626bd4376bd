	.section	.text,"ax",%progbits
	.arm
	.p2align	4, 0
	.globl	f
	.type	f, %function
f:
.LF1_start:
	.fnstart
	.cantunwind
.LF1_0:
	push	{lr}
	sub	sp, sp, #20
	movw	r0, #:lower16:(__stack_chk_guard)
	movt	r0, #:upper16:(__stack_chk_guard)
	ldr	r0, [r0]
	str	r0, [sp, #16]
	.p2align	4
.LF1_1:
	mov	r0, sp
	bl	fill
	ands	r0, r0, #1
	bne	.LF1_1
.LF1_2:
	movw	r0, #:lower16:(__stack_chk_guard)
	movt	r0, #:upper16:(__stack_chk_guard)
	ldr	r0, [r0]
	ldr	r1, [sp, #16]
	cmp	r0, r1
	addeq	sp, sp, #20
	popeq	{pc}
	bl	__stack_chk_fail
.LF1_end:
	.size	f, .LF1_end-.LF1_start
	.fnend
