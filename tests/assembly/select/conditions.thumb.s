	.section	.text,"ax",%progbits
	.thumb
	.p2align	1, 0
	.globl	bit
	.type	bit, %function
bit:
.LF0_start:
	.fnstart
	.cantunwind
.LF0_0:
	lsls	r0, r0, #25
	it	mi
	bmi.w	g
	bx	lr
.LF0_end:
	.size	bit, .LF0_end-.LF0_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	negative_constant
	.type	negative_constant, %function
negative_constant:
.LF2_start:
	.fnstart
	.cantunwind
.LF2_0:
	adds	r0, r0, #5
	it	eq
	beq.w	g
	bx	lr
.LF2_end:
	.size	negative_constant, .LF2_end-.LF2_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	float_zero
	.type	float_zero, %function
float_zero:
.LF3_start:
	.fnstart
	.cantunwind
.LF3_0:
	vcmp.f64	d0, #0
	vmrs	APSR_nzcv, fpscr
	it	gt
	bgt.w	g
	bx	lr
.LF3_end:
	.size	float_zero, .LF3_end-.LF3_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	choose
	.type	choose, %function
choose:
.LF4_start:
	.fnstart
	.cantunwind
.LF4_0:
	cmp	r0, r1
	it	ge
	movge	r2, #7
	mov	r0, r2
	bx	lr
.LF4_end:
	.size	choose, .LF4_end-.LF4_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	conditional_sum
	.type	conditional_sum, %function
conditional_sum:
.LF5_start:
	.fnstart
	.cantunwind
.LF5_0:
	cmp	r0, r1
	it	le
	movle	r1, #0
	adds	r0, r1, r2
	bx	lr
.LF5_end:
	.size	conditional_sum, .LF5_end-.LF5_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	count_if
	.type	count_if, %function
count_if:
.LF6_start:
	.fnstart
	.cantunwind
.LF6_0:
	cmp	r0, r1
	it	lt
	addlt	r2, r2, #1
	mov	r0, r2
	bx	lr
.LF6_end:
	.size	count_if, .LF6_end-.LF6_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	both_equal
	.type	both_equal, %function
both_equal:
.LF7_start:
	.fnstart
	.cantunwind
.LF7_0:
	cmp	r0, #1
	it	ne
	movne	r2, r3
	cmp	r1, #2
	it	ne
	movne	r2, r3
	mov	r0, r2
	bx	lr
.LF7_end:
	.size	both_equal, .LF7_end-.LF7_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	magnitude
	.type	magnitude, %function
magnitude:
.LF8_start:
	.fnstart
	.cantunwind
.LF8_0:
	cmp	r0, #0
	it	mi
	rsbmi	r0, r0, #0
	bx	lr
.LF8_end:
	.size	magnitude, .LF8_end-.LF8_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	checked
	.type	checked, %function
checked:
.LF9_start:
	.fnstart
	.cantunwind
.LF9_0:
	adds	r0, r0, r1
	it	vc
	bxvc	lr
	udf	#254
.LF9_end:
	.size	checked, .LF9_end-.LF9_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	one_of
	.type	one_of, %function
one_of:
.LF12_start:
	.fnstart
	.cantunwind
.LF12_0:
	subs	r0, r0, #9
	cmp	r0, #23
	bhi	.LF12_2
.LF12_3:
	movs	r1, #1
	lsl	r0, r1, r0
	movw	r1, #19
	movt	r1, #128
	tst	r0, r1
	it	ne
	bne.w	g
	bx	lr
.LF12_2:
	bx	lr
.LF12_end:
	.size	one_of, .LF12_end-.LF12_start
	.fnend
