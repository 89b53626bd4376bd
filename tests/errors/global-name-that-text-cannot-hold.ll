; flags: -filetype=asm
; error: the global name `a\n.abort` in assembly text
@"a\0A.abort" = global i32 0
