	.section	.text.group,"axG",%progbits,group,comdat
	.arm
	.p2align	2, 0
	.weak	group
	.type	group, %function
group:
.LF16_start:
	.fnstart
	.cantunwind
.LF16_0:
	bx	lr
.LF16_end:
	.size	group, .LF16_end-.LF16_start
	.fnend

	.section	.rodata.str1.4,"aMS",%progbits,1
	.p2align	2, 0
	.type	.Lstring, %object
.Lstring:
	.ascii	"hi\000"
	.size	.Lstring, 3

	.section	.rodata.str4.4,"aMS",%progbits,4
	.p2align	2, 0
	.type	.Lwide, %object
.Lwide:
	.ascii	"A\000\000\000\000\000\000\000"
	.size	.Lwide, 8

	.section	.rodata,"a",%progbits
	.p2align	2, 0
	.type	.Lnot_a_string, %object
.Lnot_a_string:
	.ascii	"\000i\000"
	.size	.Lnot_a_string, 3

	.section	.rodata.cst8,"aM",%progbits,8
	.p2align	3, 0
	.type	number, %object
number:
	.ascii	"\001\000\000\000\000\000\000\000"
	.size	number, 8

	.section	.rodata,"a",%progbits
	.p2align	2, 0
	.globl	named
	.type	named, %object
named:
	.ascii	"\001\000\000\000"
	.size	named, 4

	.p2align	2, 0
	.globl	pointer
	.type	pointer, %object
pointer:
	.long	.Lstring
	.size	pointer, 4

	.section	.data,"aw",%progbits
	.p2align	1, 0
	.globl	data
	.hidden	data
	.type	data, %object
data:
	.ascii	"\002\000"
	.size	data, 2

	.section	.bss,"aw",%nobits
	.p2align	4, 0
	.globl	zeros
	.type	zeros, %object
zeros:
	.zero	100
	.size	zeros, 100

	.section	.tdata,"awT",%progbits
	.p2align	2, 0
	.globl	thread
	.type	thread, %object
thread:
	.ascii	"\003\000\000\000"
	.size	thread, 4

	.section	.tbss,"awT",%nobits
	.p2align	2, 0
	.globl	thread_zero
	.type	thread_zero, %object
thread_zero:
	.zero	4
	.size	thread_zero, 4

	.section	.bss.grouped,"awG",%nobits,group,comdat
	.p2align	2, 0
	.weak	grouped
	.type	grouped, %object
grouped:
	.zero	4
	.size	grouped, 4

	.section	.data.kept,"awR",%progbits
	.p2align	2, 0
	.type	kept, %object
kept:
	.ascii	"\004\000\000\000"
	.size	kept, 4

	.section	.bss.mine,"aw",%nobits
	.p2align	2, 0
	.globl	placed
	.type	placed, %object
placed:
	.zero	4
	.size	placed, 4
	.section	.init_array.101,"aw",%init_array
	.p2align	2
	.long	group(target1)
	.section	.init_array,"awG",%init_array,group,comdat
	.p2align	2
	.long	group(target1)

	.type	common, %object
	.comm	common,8,8
	.globl	inside
	.type	inside, %object
	.set	inside, zeros+7
	.size	inside, 1
