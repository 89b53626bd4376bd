	.section	.text,"ax",%progbits
	.thumb
	.p2align	1, 0
	.globl	sum
	.type	sum, %function
sum:
.LF0_start:
	.fnstart
	.cantunwind
.LF0_0:
	adds	r0, r2, r0
	adcs	r1, r3, r1
	bx	lr
.LF0_end:
	.size	sum, .LF0_end-.LF0_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	plus_word
	.type	plus_word, %function
plus_word:
.LF1_start:
	.fnstart
	.cantunwind
.LF1_0:
	adds	r0, r0, r2
	adc	r1, r1, #0
	bx	lr
.LF1_end:
	.size	plus_word, .LF1_end-.LF1_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	join
	.type	join, %function
join:
.LF2_start:
	.fnstart
	.cantunwind
.LF2_0:
	mov	r2, r0
	mov	r0, r1
	mov	r1, r2
	bx	lr
.LF2_end:
	.size	join, .LF2_end-.LF2_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	high_half
	.type	high_half, %function
high_half:
.LF3_start:
	.fnstart
	.cantunwind
.LF3_0:
	ldr	r0, [r0, #4]
	bx	lr
.LF3_end:
	.size	high_half, .LF3_end-.LF3_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	shift
	.type	shift, %function
shift:
.LF4_start:
	.fnstart
	.cantunwind
.LF4_0:
	lsrs	r2, r0, #27
	orr	r1, r2, r1, lsl #5
	lsls	r0, r0, #5
	bx	lr
.LF4_end:
	.size	shift, .LF4_end-.LF4_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	shift_by
	.type	shift_by, %function
shift_by:
.LF5_start:
	.fnstart
	.cantunwind
.LF5_0:
	rsb	r3, r2, #32
	lsrs	r0, r0, r2
	lsl	r3, r1, r3
	orrs	r0, r0, r3
	subs	r3, r2, #32
	it	pl
	lsrpl	r0, r1, r3
	lsrs	r1, r1, r2
	bx	lr
.LF5_end:
	.size	shift_by, .LF5_end-.LF5_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	mask
	.type	mask, %function
mask:
.LF6_start:
	.fnstart
	.cantunwind
.LF6_0:
	uxtb	r0, r0
	bx	lr
.LF6_end:
	.size	mask, .LF6_end-.LF6_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	less
	.type	less, %function
less:
.LF7_start:
	.fnstart
	.cantunwind
.LF7_0:
	mov	r12, r0
	movs	r0, #0
	cmp	r12, r2
	sbcs	r1, r1, r3
	it	lt
	movlt	r0, #1
	bx	lr
.LF7_end:
	.size	less, .LF7_end-.LF7_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	is_zero
	.type	is_zero, %function
is_zero:
.LF8_start:
	.fnstart
	.cantunwind
.LF8_0:
	mov	r2, r0
	movs	r0, #0
	orrs	r2, r2, r1
	it	eq
	moveq	r0, #1
	bx	lr
.LF8_end:
	.size	is_zero, .LF8_end-.LF8_start
	.fnend
