@ Mnemonics from before unified syntax, and forms that only GNU as reads.
@ reference: gnu
@ targets: arm
    fadds s0, s1, s2; fsubd d0, d1, d2; fmulsne s3, s4, s5; fnmuld d1, d2, d3; fdivd d4, d5, d6
    fmacs s0, s1, s2; fnmacd d0, d1, d2; fmscs s0, s1, s2; fnmscd d0, d1, d2
    fabss s0, s1; fnegd d0, d1; fsqrts s0, s1; fcpyd d0, d1; fcpys s0, s1
    fconsts s0, #112; fconstd d1, #0x88; fconstd d1, #0x4f
    fcmps s0, s1; fcmped d0, d1; fcmpzs s0; fcmpezd d3; fmstat; fmstateq
    fsitos s0, s1; fuitod d0, s1; ftosis s0, s1; ftouid s0, d1; ftosizd s0, d1; ftouizs s0, s1
    fcvtds d0, s1; fcvtsd s0, d1; fsltod d0, #4; ftouls s0, #16
    fmdlr d1, r0; fmdhr d1, r0; fmrdl r0, d1; fmrdh r0, d1
    fldmiax r0!, {d0-d15}; fstmfdx sp!, {d8-d9}; fldmfdd sp!, {d8}; fstmeas r0, {s0-s3}; fldmiaxne r0, {d0}
    ldrht r0, [r1]; strht r0, [r1]; ldrsbt r0, [r1]; ldrt r0, [r1]; strbt r0, [r1]
    movs r0, #4, 2; add r1, r2, #255, 30; qaddsubx r0, r1, r2
1:  adrl r0, 2f + 1; adrl r1, 1b
    ldr r2, =later
    .ltorg
    .space 0x1234
2:  blx 3f
    .thumb
3:  bx lr
    .balign 4
    .set later, 0x1234ff00
