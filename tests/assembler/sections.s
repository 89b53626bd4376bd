@ Subsections, groups, and what the symbols of an object say.
    .globl f, alias, odd
    .type f, %function
f:  b 1f
    .subsection 2
2:  bx lr
    .subsection 1
1:  b.w 2b
    .previous
    nop
    .text
    bl shared
    .size f, . - f
    .set alias, f
    .pushsection .text.shared, "axG", %progbits, shared, comdat
    .weak shared
    .type shared, %function
shared: bx lr
    .pushsection .rodata.shared, "a?", %progbits
odd: .byte 1
    .popsection
    .popsection
    .section .table, "ao", %progbits, shared
    .word shared - .
    .section .twice, "a", %progbits, unique, 1
    .byte 1
    .section .twice, "a", %progbits, unique, 2
    .byte 2
    .section .rodata.text, "aMS", %progbits, 1
    .asciz "caf\303\251"
    .data 1
    .octa 0x0102030405060708090a0b0c0d0e0f10
    .data
    .weakref maybe, absent
    .word maybe, f(target1), odd(GOTOFF), odd(GOT), odd(prel31)
    .reloc ., R_ARM_ABS32, odd
    .word 4
    .reloc 0, R_ARM_NONE, f
    .fill 2, 3, 0x010203
    .local zeros
    .comm zeros, 12, 4
    .comm together, 8, 8
