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
	sub	sp, sp, #136
	vlstm	sp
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
	mrs	r12, control
	tst	r12, #8
	it	ne
	.inst.w	0xeeb00a40
	vlldm	sp
	add	sp, sp, #136
	pop	{r4, r5, r6, r7, r8, r9, r10, r11}
	pop	{r4, lr}
	mrs	r12, control
	tst	r12, #8
	itt	ne
	.inst.w	0xec9f0a10
	.inst.w	0xeee2ea10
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
