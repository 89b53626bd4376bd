	.section	.text,"ax",%progbits
	.thumb
	.p2align	1, 0
	.globl	entry
	.type	entry, %function
entry:
.LF0_start:
	.fnstart
	.cantunwind
.LF0_0:
	push	{r4, lr}
	mov	r12, r0
	push	{r4, r5, r6, r7, r8, r9, r10, r11}
	mov	r4, r12
	lsrs	r4, r4, #1
	lsls	r4, r4, #1
	vpush	{d8-d15}
	vmrs	r5, fpscr
	push	{r5, r6}
	vmov	d0, r4, r4
	vmov	d1, r4, r4
	vmov	d2, r4, r4
	vmov	d3, r4, r4
	vmov	d4, r4, r4
	vmov	d5, r4, r4
	vmov	d6, r4, r4
	vmov	d7, r4, r4
	vmov	d8, r4, r4
	vmov	d9, r4, r4
	vmov	d10, r4, r4
	vmov	d11, r4, r4
	vmov	d12, r4, r4
	vmov	d13, r4, r4
	vmov	d14, r4, r4
	vmov	d15, r4, r4
	.inst.w	0xec9f0a00
	vmrs	r12, fpscr
	bic	r12, r12, #159
	bic	r12, r12, #0xf8000000
	vmsr	fpscr, r12
	mov	r0, r4
	mov	r1, r4
	mov	r2, r4
	mov	r3, r4
	mov	r5, r4
	mov	r6, r4
	mov	r7, r4
	mov	r8, r4
	mov	r9, r4
	mov	r10, r4
	mov	r11, r4
	mov	r12, r4
	msr	apsr_nzcvqg, r4
	blxns	r4
	pop	{r5, r6}
	vmsr	fpscr, r5
	vpop	{d8-d15}
	pop	{r4, r5, r6, r7, r8, r9, r10, r11}
	pop	{r4, lr}
	mrs	r12, control
	tst	r12, #8
	itttt	ne
	vmovne	d0, lr, lr
	vmovne	d1, lr, lr
	vmovne	d2, lr, lr
	vmovne	d3, lr, lr
	itttt	ne
	vmovne	d4, lr, lr
	vmovne	d5, lr, lr
	vmovne	d6, lr, lr
	vmovne	d7, lr, lr
	itttt	ne
	.inst.w	0xec9f0a00
	vmrsne	r12, fpscr
	bicne	r12, r12, #159
	bicne	r12, r12, #0xf8000000
	it	ne
	vmsrne	fpscr, r12
	mov	r0, lr
	mov	r1, lr
	mov	r2, lr
	mov	r3, lr
	mov	r12, lr
	msr	apsr_nzcvqg, lr
	bxns	lr
.LF0_end:
	.size	entry, .LF0_end-.LF0_start
	.fnend

	.globl	__acle_se_entry
	.type	__acle_se_entry, %function
	.set	__acle_se_entry, entry
