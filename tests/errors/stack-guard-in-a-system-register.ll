; Code that read the wrong secret would link, and protect nothing.
; error: stack-protector-guard=sysreg
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"stack-protector-guard", !"sysreg"}
