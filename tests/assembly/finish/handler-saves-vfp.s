	.section	.text,"ax",%progbits
	.arm
	.p2align	2, 0
	.globl	scale
	.type	scale, %function
scale:
.LF1_start:
	.fnstart
	.cantunwind
.LF1_0:
	push	{r0, r1, r2, r3, r11, lr}
	add	r11, sp, #16
	push	{r12}
	vpush	{d0}
	bic	sp, sp, #7
	vmrs	r0, fpscr
	movw	r1, #:lower16:(level)
	movt	r1, #:upper16:(level)
	vldr	s0, [r1]
	vmul.f32	s0, s0, s0
	vstr	s0, [r1]
	vmsr	fpscr, r0
	sub	sp, r11, #28
	vpop	{d0}
	pop	{r12}
	pop	{r0, r1, r2, r3, r11, lr}
	subs	pc, lr, #4
.LF1_end:
	.size	scale, .LF1_end-.LF1_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	scale_and_call
	.type	scale_and_call, %function
scale_and_call:
.LF3_start:
	.fnstart
	.cantunwind
.LF3_0:
	push	{r0, r1, r2, r3, r4, r11, lr}
	add	r11, sp, #20
	push	{r12}
	vpush	{d16-d31}
	vpush	{d0-d7}
	bic	sp, sp, #7
	vmrs	r4, fpscr
	movw	r0, #:lower16:(level)
	movt	r0, #:upper16:(level)
	vldr	s0, [r0]
	vneg.f32	s0, s0
	vstr	s0, [r0]
	bl	acknowledge
	vmsr	fpscr, r4
	sub	sp, r11, #216
	vpop	{d0-d7}
	vpop	{d16-d31}
	pop	{r12}
	pop	{r0, r1, r2, r3, r4, r11, lr}
	subs	pc, lr, #4
.LF3_end:
	.size	scale_and_call, .LF3_end-.LF3_start
	.fnend

	.section	.bss,"aw",%nobits
	.p2align	2, 0
	.globl	level
	.type	level, %object
level:
	.zero	4
	.size	level, 4
