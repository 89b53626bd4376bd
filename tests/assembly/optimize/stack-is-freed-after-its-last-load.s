	.section	.text,"ax",%progbits
	.arm
	.p2align	2, 0
	.globl	pick
	.type	pick, %function
pick:
.LF3_start:
	.fnstart
	.cantunwind
.LF3_0:
	push	{r4, r5, r11, lr}
	add	r11, sp, #8
	mov	r5, sp
	lsl	r0, r0, #2
	sub	r4, sp, r0
	bic	r4, r4, #7
	mov	sp, r4
	mov	r0, r4
	bl	fill
	ldr	r0, [r4]
	ldr	r0, [r4, r0, lsl #2]
	mov	sp, r5
	sub	sp, r11, #8
	pop	{r4, r5, r11, pc}
.LF3_end:
	.size	pick, .LF3_end-.LF3_start
	.fnend
