	.section	.text,"ax",%progbits
	.arm
	.p2align	2, 0
	.globl	extract
	.type	extract, %function
extract:
.LF0_start:
	.fnstart
	.cantunwind
.LF0_0:
	ubfx	r0, r0, #5, #11
	bx	lr
.LF0_end:
	.size	extract, .LF0_end-.LF0_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	extract_signed
	.type	extract_signed, %function
extract_signed:
.LF1_start:
	.fnstart
	.cantunwind
.LF1_0:
	sbfx	r0, r0, #13, #12
	bx	lr
.LF1_end:
	.size	extract_signed, .LF1_end-.LF1_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	insert
	.type	insert, %function
insert:
.LF2_start:
	.fnstart
	.cantunwind
.LF2_0:
	bfi	r0, r1, #4, #8
	bx	lr
.LF2_end:
	.size	insert, .LF2_end-.LF2_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	clear
	.type	clear, %function
clear:
.LF3_start:
	.fnstart
	.cantunwind
.LF3_0:
	bfc	r0, #7, #12
	bx	lr
.LF3_end:
	.size	clear, .LF3_end-.LF3_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	extend_and_add
	.type	extend_and_add, %function
extend_and_add:
.LF4_start:
	.fnstart
	.cantunwind
.LF4_0:
	sxtah	r0, r0, r1
	bx	lr
.LF4_end:
	.size	extend_and_add, .LF4_end-.LF4_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	third_byte
	.type	third_byte, %function
third_byte:
.LF5_start:
	.fnstart
	.cantunwind
.LF5_0:
	uxtab	r0, r0, r1, ror #16
	bx	lr
.LF5_end:
	.size	third_byte, .LF5_end-.LF5_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	signed_load
	.type	signed_load, %function
signed_load:
.LF6_start:
	.fnstart
	.cantunwind
.LF6_0:
	ldrsb	r0, [r0]
	bx	lr
.LF6_end:
	.size	signed_load, .LF6_end-.LF6_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	already_extended
	.type	already_extended, %function
already_extended:
.LF7_start:
	.fnstart
	.cantunwind
.LF7_0:
	eor	r0, r1, r0
	bx	lr
.LF7_end:
	.size	already_extended, .LF7_end-.LF7_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	swap
	.type	swap, %function
swap:
.LF8_start:
	.fnstart
	.cantunwind
.LF8_0:
	rev	r0, r0
	bx	lr
.LF8_end:
	.size	swap, .LF8_end-.LF8_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	swap_half
	.type	swap_half, %function
swap_half:
.LF10_start:
	.fnstart
	.cantunwind
.LF10_0:
	rev	r0, r0
	lsr	r0, r0, #16
	bx	lr
.LF10_end:
	.size	swap_half, .LF10_end-.LF10_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	big_endian_word
	.type	big_endian_word, %function
big_endian_word:
.LF12_start:
	.fnstart
	.cantunwind
.LF12_0:
	ldr	r0, [r0]
	rev	r0, r0
	bx	lr
.LF12_end:
	.size	big_endian_word, .LF12_end-.LF12_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	little_endian_word
	.type	little_endian_word, %function
little_endian_word:
.LF13_start:
	.fnstart
	.cantunwind
.LF13_0:
	ldr	r0, [r0]
	bx	lr
.LF13_end:
	.size	little_endian_word, .LF13_end-.LF13_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	clamp
	.type	clamp, %function
clamp:
.LF14_start:
	.fnstart
	.cantunwind
.LF14_0:
	bic	r0, r0, r0, asr #31
	cmp	r0, #255
	movhs	r0, #255
	bx	lr
.LF14_end:
	.size	clamp, .LF14_end-.LF14_start
	.fnend
