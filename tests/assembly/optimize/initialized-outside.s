	.section	.text,"ax",%progbits
	.arm
	.p2align	2, 0
	.globl	get
	.type	get, %function
get:
.LF2_start:
	.fnstart
	.cantunwind
.LF2_0:
	movw	r0, #:lower16:(setting)
	movt	r0, #:upper16:(setting)
	ldr	r0, [r0]
	bx	lr
.LF2_end:
	.size	get, .LF2_end-.LF2_start
	.fnend

	.section	.data,"aw",%progbits
	.p2align	2, 0
	.type	setting, %object
setting:
	.ascii	"\001\000\000\000"
	.size	setting, 4
