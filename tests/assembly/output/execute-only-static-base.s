	.section	.text,"0x20000006",%progbits,unique,0
	.thumb
	.p2align	1, 0
	.globl	third
	.type	third, %function
third:
.LF1_start:
	.fnstart
	.cantunwind
.LF1_0:
	movw	r0, #:lower16:(counts(sbrel)+12)
	movt	r0, #:upper16:(counts(sbrel)+12)
	add	r0, r0, r9
	bx	lr
.LF1_end:
	.size	third, .LF1_end-.LF1_start
	.fnend
