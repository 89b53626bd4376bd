	.section	.text,"ax",%progbits
	.thumb
	.p2align	1, 0
	.globl	all
	.type	all, %function
all:
.LF0_start:
	.fnstart
	.cantunwind
.LF0_0:
	push	{r3, r4, r5, r6, r7, lr}
	mov	r5, r0
	mov	r4, r1
	mov	r6, r2
	mov	r7, r3
	bl	__aeabi_memcpy8
	mov	r0, r5
	mov	r1, r4
	mov	r2, r6
	bl	__aeabi_memmove4
	mov	r0, r5
	mov	r1, r6
	mov	r2, r7
	bl	__aeabi_memset
	mov	r0, r5
	mov	r1, r6
	bl	__aeabi_memclr4
	pop	{r3, r4, r5, r6, r7, pc}
.LF0_end:
	.size	all, .LF0_end-.LF0_start
	.fnend

	.thumb
	.p2align	1, 0
	.globl	memcpy
	.type	memcpy, %function
memcpy:
.LF1_start:
	.fnstart
	.cantunwind
.LF1_0:
	push	{r4, lr}
	ldm	r1, {r2, r3, r4}
	ldr	r1, [r1, #12]
	stm	r0, {r2, r3, r4}
	str	r1, [r0, #12]
	pop	{r4, pc}
.LF1_end:
	.size	memcpy, .LF1_end-.LF1_start
	.fnend
