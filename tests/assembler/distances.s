@ The distance between two labels is a number, wherever one is wanted.
start:
1:  nop
    add r0, r0, #(3f - 2f)
    beq 3f
    add r1, r0, #(table_end - table) * 2
2:  .word 1, 2, 3
3:  cmp.w r0, #LATER
    b 1b
    .byte (3b - 1b) / 2, 3b - 2b
    .uleb128 (4f - 1b) * 40
    .sleb128 1b - 4f
    .space 64 - (. - start), 0xee
4:  b 1b
    .org start + 80
    b 1b
    .org start + 88, 0x11
    .p2align 4, 0x22
    b 4b
    .p2align 5, 0x33, 4
    .balignw 16, 0x4455
    .set LATER, 12

    .data
table:
    .short 1, 2, 3
table_end:
    .if table_end - table != 6
    .error "the table has three entries"
    .endif
    .rept (. - table) / 2
    .byte 7
    .endr
    . = . + 3
    .set COUNT, (table_end - table) / 2
    .word COUNT, 4b - 1b, (4b - 1b) >> 1, table + (4b - 1b) / 4
    .set place, .
    .word place
    .set place, .
    .word place + 1, place - table
