	.section	.text,"0x20000006",%progbits,unique,0
	.thumb
	.p2align	1, 0
	.globl	handler
	.type	handler, %function
handler:
.LF0_start:
	.fnstart
	.cantunwind
.LF0_0:
	srsdb	sp!, #19
	rfeia	sp!
	subs	pc, lr, #0
	ldrsbt	r0, [r1]
	mrc	p15, #0, apsr_nzcv, c7, c14, #3
	movw	r0, #:lower16:(elsewhere)
	movt	r0, #:upper16:(elsewhere)
	bl	"1f"
	.ascii	"->SIZE #12"
	.p2align	1, 0
.LF0_end:
	.size	handler, .LF0_end-.LF0_start
	.fnend
