; In a module of rustc's, what cannot be reached traps. Calls with `nomerge` stay apart, the cycle
; counter is read, and the stack guard can be relative to the thread pointer.
; flags: -mattr=+read-tp-tpidruro
define i32 @traps(i32 %x) nounwind {
  switch i32 %x, label %impossible [ i32 0, label %undefined
                                     i32 1, label %fails ]
impossible:
  unreachable
undefined:
  call void @report()
  unreachable
fails:
  call void @report() noreturn
  unreachable
}

define void @apart(i1 %which) nounwind minsize {
  br i1 %which, label %one, label %other
one:
  call void @first()
  call void @report() nomerge
  ret void
other:
  call void @second()
  call void @report() nomerge
  ret void
}

define i64 @cycles() nounwind sspreq {
  %now = call i64 @llvm.readcyclecounter()
  ret i64 %now
}

declare void @first()
declare void @second()
declare void @report()

!llvm.ident = !{!0}
!llvm.module.flags = !{!1, !2}
!0 = !{!"rustc version 1.95.0"}
!1 = !{i32 1, !"stack-protector-guard", !"tls"}
!2 = !{i32 1, !"stack-protector-guard-offset", i32 1296}
