@ Arguments, defaults, counters and the alternate syntax.
@ reference: gnu
    .macro load reg:req, base, offset=#0]
    ldr \reg, \base, \offset
    .endm
    load r0, [r1, #4]
    load offset=#8], reg=r2, base=[r3
    .macro sum a b=5 c=1
    .word \a + \b * \c
    .endm
    sum 1 2 3
    sum 1 + 1, , (4 - 2)
    .macro list first, rest:vararg
    .byte \first
    .ifnb \rest
    list \rest
    .endif
    .endm
    list 1, 2, 3, 4
    .macro until limit
    .if \limit == 0
    .exitm
    .endif
    .short \limit
    until (\limit-1)
    .endm
    until 4
    .irp n, 1 2, 3 4
    .irpc m, 56
    .byte \n\()\m
    .endr
    .endr
    .ifeqs "a,b", "a,b"
    .word 5 ! 3
    .endif

    .altmacro
    .macro name number, text
    LOCAL end
entry&number:
    .byte number, end - entry\number
    .ascii "\text"
end:
    .endm
    name %(2 + 4), <a,b!>>
    name %7, <c>
    .macro size_ x
    .ascii "\x"
    .endm
    .macro size x
    size_ %((-(-\x*((-\x>0)-(-\x<0))))>>8)
    .endm
    size -1025
    .noaltmacro
    .balign 4, 0
