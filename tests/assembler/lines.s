@ A line table, build attributes, and a core that changes.
    .eabi_attribute Tag_ABI_VFP_args, 3
    .eabi_attribute 38, 2
    .file 1 "first.c"
    .file 2 "second.c"
    .loc 1 10 3 prologue_end
    nop
    .loc 2 7
    .arch armv8-a
    .arch_extension crc
    crc32b r0, r1, r2
    .loc 1 4 1 is_stmt 0
    .arch armv7-a
    .fpu vfpv4
    vfma.f32 s0, s1, s2
    .p2align 2
    .arm
    .arch armv5te
    ldr r0, =0x1234
    .ltorg
    .arch armv7-a
