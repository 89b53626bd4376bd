	.section	.text,"ax",%progbits
	.arm
	.p2align	2, 0
	.globl	traps
	.type	traps, %function
traps:
.LF0_start:
	.fnstart
	.cantunwind
.LF0_0:
	cmp	r0, #0
	bne	.LF0_5
.LF0_4:
	push	{r4, lr}
	bl	report
	udf	#65006
.LF0_5:
	push	{r4, lr}
	bl	report
.LF0_end:
	.size	traps, .LF0_end-.LF0_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	apart
	.type	apart, %function
apart:
.LF1_start:
	.fnstart
	.cantunwind
.LF1_0:
	push	{r4, lr}
	ands	r0, r0, #1
	beq	.LF1_2
.LF1_1:
	bl	first
	bl	report
	pop	{r4, pc}
.LF1_2:
	bl	second
	bl	report
	pop	{r4, pc}
.LF1_end:
	.size	apart, .LF1_end-.LF1_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	cycles
	.type	cycles, %function
cycles:
.LF2_start:
	.fnstart
	.cantunwind
.LF2_0:
	push	{lr}
	sub	sp, sp, #4
	mrc	p15, #0, r0, c13, c0, #3
	ldr	r0, [r0, #1296]
	str	r0, [sp]
	mrc	p15, #0, r0, c9, c13, #0
	mrc	p15, #0, r1, c13, c0, #3
	ldr	r1, [r1, #1296]
	ldr	r2, [sp]
	cmp	r1, r2
	moveq	r1, #0
	addeq	sp, sp, #4
	popeq	{pc}
	bl	__stack_chk_fail
.LF2_end:
	.size	cycles, .LF2_end-.LF2_start
	.fnend
