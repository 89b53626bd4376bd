	.section	.text,"ax",%progbits
	.arm
	.p2align	2, 0
	.globl	scaled
	.type	scaled, %function
scaled:
.LF2_start:
	.fnstart
	.cantunwind
.LF2_0:
	ldr	r0, [r0, r1, lsl #2]
	bx	lr
.LF2_end:
	.size	scaled, .LF2_end-.LF2_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	scaled_half
	.type	scaled_half, %function
scaled_half:
.LF3_start:
	.fnstart
	.cantunwind
.LF3_0:
	add	r0, r0, r1, lsl #1
	ldrsh	r0, [r0]
	bx	lr
.LF3_end:
	.size	scaled_half, .LF3_end-.LF3_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	fields
	.type	fields, %function
fields:
.LF4_start:
	.fnstart
	.cantunwind
.LF4_0:
	movw	r2, #:lower16:(state.0)
	movt	r2, #:upper16:(state.0)
	ldr	r1, [r2]
	add	r0, r1, r0
	str	r0, [r2]
	movw	r2, #:lower16:(state.1)
	movt	r2, #:upper16:(state.1)
	ldr	r0, [r2]
	add	r1, r0, #1
	str	r1, [r2]
	bx	lr
.LF4_end:
	.size	fields, .LF4_end-.LF4_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	unaligned
	.type	unaligned, %function
unaligned:
.LF5_start:
	.fnstart
	.cantunwind
.LF5_0:
	ldr	r1, [r0, #1]
	ldr	r0, [r0, #5]
	vmov	d0, r1, r0
	bx	lr
.LF5_end:
	.size	unaligned, .LF5_end-.LF5_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	from_memory
	.type	from_memory, %function
from_memory:
.LF6_start:
	.fnstart
	.cantunwind
.LF6_0:
	vldr	s0, [r0]
	vcvt.f32.s32	s0, s0
	bx	lr
.LF6_end:
	.size	from_memory, .LF6_end-.LF6_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	to_memory
	.type	to_memory, %function
to_memory:
.LF7_start:
	.fnstart
	.cantunwind
.LF7_0:
	vcvt.s32.f32	s0, s0
	vstr	s0, [r0]
	bx	lr
.LF7_end:
	.size	to_memory, .LF7_end-.LF7_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	move_float
	.type	move_float, %function
move_float:
.LF8_start:
	.fnstart
	.cantunwind
.LF8_0:
	vldr	s0, [r1]
	vstr	s0, [r0]
	bx	lr
.LF8_end:
	.size	move_float, .LF8_end-.LF8_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	copy
	.type	copy, %function
copy:
.LF9_start:
	.fnstart
	.cantunwind
.LF9_0:
	vldr	d16, [r1]
	ldr	r1, [r1, #8]
	vstr	d16, [r0]
	str	r1, [r0, #8]
	bx	lr
.LF9_end:
	.size	copy, .LF9_end-.LF9_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	copy_long
	.type	copy_long, %function
copy_long:
.LF11_start:
	.fnstart
	.cantunwind
.LF11_0:
	vld1.8	{d16, d17}, [r1]!
	vld1.8	{d18, d19}, [r1]
	vst1.8	{d16, d17}, [r0]!
	vst1.8	{d18, d19}, [r0]
	bx	lr
.LF11_end:
	.size	copy_long, .LF11_end-.LF11_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	fill
	.type	fill, %function
fill:
.LF12_start:
	.fnstart
	.cantunwind
.LF12_0:
	mov	r1, #0
	str	r1, [r0]
	str	r1, [r0, #3]
	bx	lr
.LF12_end:
	.size	fill, .LF12_end-.LF12_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	fill_long
	.type	fill_long, %function
fill_long:
.LF14_start:
	.fnstart
	.cantunwind
.LF14_0:
	vmov.i32	q8, #0x0
	vst1.8	{d16, d17}, [r0]!
	vst1.8	{d16, d17}, [r0]!
	vst1.8	{d16, d17}, [r0]
	bx	lr
.LF14_end:
	.size	fill_long, .LF14_end-.LF14_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	increment
	.type	increment, %function
increment:
.LF15_start:
	.fnstart
	.cantunwind
.LF15_0:
	dmb	ish
	mov	r12, #1
.LF15_1:
	ldrex	r3, [r0]
	add	r1, r3, r12
	strex	r2, r1, [r0]
	cmp	r2, #0
	bne	.LF15_1
	dmb	ish
	mov	r0, r3
	bx	lr
.LF15_end:
	.size	increment, .LF15_end-.LF15_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	set_fields
	.type	set_fields, %function
set_fields:
.LF16_start:
	.fnstart
	.cantunwind
.LF16_0:
	movw	r1, #513
	str	r1, [r0]
	bx	lr
.LF16_end:
	.size	set_fields, .LF16_end-.LF16_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	put_big_endian
	.type	put_big_endian, %function
put_big_endian:
.LF17_start:
	.fnstart
	.cantunwind
.LF17_0:
	rev	r1, r1
	str	r1, [r0]
	bx	lr
.LF17_end:
	.size	put_big_endian, .LF17_end-.LF17_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	far_fields
	.type	far_fields, %function
far_fields:
.LF18_start:
	.fnstart
	.cantunwind
.LF18_0:
	add	r0, r0, #16384
	ldr	r1, [r0, #3616]
	ldr	r0, [r0, #3628]
	add	r0, r0, r1
	bx	lr
.LF18_end:
	.size	far_fields, .LF18_end-.LF18_start
	.fnend

	.arm
	.p2align	2, 0
	.globl	backwards
	.type	backwards, %function
backwards:
.LF19_start:
	.fnstart
	.cantunwind
.LF19_0:
	ldr	r0, [r0, -r1, lsl #2]
	bx	lr
.LF19_end:
	.size	backwards, .LF19_end-.LF19_start
	.fnend

	.section	.bss,"aw",%nobits
	.p2align	2, 0
	.type	state.0, %object
state.0:
	.zero	4
	.size	state.0, 4

	.p2align	2, 0
	.type	state.1, %object
state.1:
	.zero	4
	.size	state.1, 4
