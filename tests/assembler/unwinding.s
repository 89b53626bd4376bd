@ Every directive of the exception handling ABI, and call frame information.
    .cfi_sections .eh_frame, .debug_frame
    .globl routine
routine: .fnstart
    .personalityindex 1
    .cfi_startproc
    push {r0, r4, r5, lr}
    .save {r0, r4, r5, lr}
    .cfi_adjust_cfa_offset 16
    .cfi_rel_offset lr, 12
    .cfi_offset r5, -8
    vpush {d9-d10}
    .vsave {d9-d10}
    .cfi_remember_state
    .cfi_def_cfa_offset 32
    .cfi_offset d8, -32
    mov r4, sp
    .movsp r4
    .cfi_def_cfa_register r4
    .pad #-8
    nop
    .cfi_restore_state
    .cfi_register r4, r1
    .cfi_undefined lr
    .cfi_same_value r6
    nop
    .cfi_restore r5
    .cfi_escape 0x07, 8
    bx lr
    .cfi_endproc
    .fnend
second: .fnstart
    .cfi_startproc simple
    .cfi_signal_frame
    .cfi_personality 0x1b, routine
    .cfi_lsda 0x1b, third
    .cfi_def_cfa r7, 8
    .pad #0x1000
    .setfp r7, sp, #4
    .setfp r6, r7, #4
    .unwind_raw 4, 0xb1, 0x01
    .personality routine
    bx lr
    .cfi_endproc
    .handlerdata
    .uleb128 third - second
    .balign 4
    .word routine(target2)
    .fnend
third: .fnstart
    .personalityindex 2
    .save {r4}
    bx lr
    .fnend
    .fnstart
    .cantunwind
    bx lr
    .fnend
