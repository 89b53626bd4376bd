	.section	.text,"ax",%progbits
	.thumb
	.p2align	1, 0
	.globl	accumulate
	.type	accumulate, %function
accumulate:
.LF0_start:
	.fnstart
	.cantunwind
.LF0_0:
	mla	r0, r1, r0, r2
	bx	lr
.LF0_end:
	.size	accumulate, .LF0_end-.LF0_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	subtract
	.type	subtract, %function
subtract:
.LF1_start:
	.fnstart
	.cantunwind
.LF1_0:
	mls	r0, r1, r0, r2
	bx	lr
.LF1_end:
	.size	subtract, .LF1_end-.LF1_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	halves
	.type	halves, %function
halves:
.LF2_start:
	.fnstart
	.cantunwind
.LF2_0:
	smlabt	r0, r0, r1, r2
	bx	lr
.LF2_end:
	.size	halves, .LF2_end-.LF2_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	by_seven
	.type	by_seven, %function
by_seven:
.LF3_start:
	.fnstart
	.cantunwind
.LF3_0:
	rsb	r0, r0, r0, lsl #3
	bx	lr
.LF3_end:
	.size	by_seven, .LF3_end-.LF3_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	element
	.type	element, %function
element:
.LF4_start:
	.fnstart
	.cantunwind
.LF4_0:
	add	r1, r1, r1, lsl #1
	add	r0, r0, r1, lsl #2
	bx	lr
.LF4_end:
	.size	element, .LF4_end-.LF4_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	long_accumulate
	.type	long_accumulate, %function
long_accumulate:
.LF5_start:
	.fnstart
	.cantunwind
.LF5_0:
	umlal	r0, r1, r3, r2
	bx	lr
.LF5_end:
	.size	long_accumulate, .LF5_end-.LF5_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	top
	.type	top, %function
top:
.LF6_start:
	.fnstart
	.cantunwind
.LF6_0:
	smmul	r0, r1, r0
	bx	lr
.LF6_end:
	.size	top, .LF6_end-.LF6_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	tenth
	.type	tenth, %function
tenth:
.LF7_start:
	.fnstart
	.cantunwind
.LF7_0:
	movw	r1, #52429
	movt	r1, #52428
	umull	r0, r1, r0, r1
	lsrs	r0, r1, #3
	bx	lr
.LF7_end:
	.size	tenth, .LF7_end-.LF7_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	seventh
	.type	seventh, %function
seventh:
.LF8_start:
	.fnstart
	.cantunwind
.LF8_0:
	movw	r1, #9363
	movt	r1, #37449
	smmla	r0, r0, r1, r0
	asrs	r1, r0, #2
	add	r0, r1, r0, lsr #31
	bx	lr
.LF8_end:
	.size	seventh, .LF8_end-.LF8_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	eighth
	.type	eighth, %function
eighth:
.LF9_start:
	.fnstart
	.cantunwind
.LF9_0:
	asrs	r1, r0, #31
	add	r0, r0, r1, lsr #29
	asrs	r0, r0, #3
	bx	lr
.LF9_end:
	.size	eighth, .LF9_end-.LF9_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	distance
	.type	distance, %function
distance:
.LF10_start:
	.fnstart
	.cantunwind
.LF10_0:
	subs	r0, r0, r1
	asrs	r0, r0, #2
	movw	r1, #43691
	movt	r1, #43690
	muls	r0, r0, r1
	bx	lr
.LF10_end:
	.size	distance, .LF10_end-.LF10_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	both
	.type	both, %function
both:
.LF11_start:
	.fnstart
	.cantunwind
.LF11_0:
	push	{r4, r5, r6, lr}
	mov	r5, r0
	mov	r4, r1
	mov	r6, r2
	bl	__aeabi_idiv
	mls	r1, r0, r4, r5
	str	r1, [r6]
	pop	{r4, r5, r6, pc}
.LF11_end:
	.size	both, .LF11_end-.LF11_start
	.fnend
