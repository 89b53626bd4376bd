; Each way in which an attribute or metadata chooses a section, or sets its flags.
source_filename = "sections.ll"
target triple = "armv7-unknown-linux-gnueabihf"

@note = global i32 2, section "notes", !associated !0
@subject = global i32 1, section ".data.subject"
@orphan = global i32 3, section "orphans", !associated !{ptr null}
@blob = constant [4 x i8] c"data", section "payload", !exclude !{}
@mapping = constant [8 x i8] c"coverage", section "__llvm_covmap", align 8
@cleared = global i32 0
@depth = thread_local global i32 5
@pragma_zeros = global i32 0 #0
@pragma_data = global i32 1 #0
@pragma_constant = constant i32 2 #0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 101, ptr @rare, ptr null }]

define void @listed() nounwind !pcsections !{!"covered!C", !{i64 300, i8 7}} {
  ret void
}

define void @busy() nounwind hot {
  ret void
}

define void @rare() nounwind cold {
  ret void
}

define void @profiled() nounwind !section_prefix !{!"section_prefix", !"startup"} {
  ret void
}

attributes #0 = { "bss-section"="my_bss" "data-section"="my_data" "rodata-section"="my_rodata" }

!llvm.dependent-libraries = !{!1, !2}
!llvm.commandline = !{!1}
!llvm.ident = !{!2}

!0 = !{ptr @subject}
!1 = !{!"answer"}
!2 = !{!"m"}
