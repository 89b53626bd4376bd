; Variables as rustc describes them: `pair` by the pointer that it arrives as, and references that
; it has optimised away by their values.
target triple = "armv7-unknown-linux-gnueabihf"

@pair = constant [2 x i32] [i32 3, i32 4]

define void @stop() {
  ret void
}

define i32 @sum(i32 %extra, ptr align 4 %pair) !dbg !5 {
  %extra.dbg.spill = alloca i32
  %local = alloca [2 x i32]
  store i32 %extra, ptr %extra.dbg.spill
    #dbg_declare(ptr %extra.dbg.spill, !10, !DIExpression(), !20)
    #dbg_declare(ptr %pair, !11, !DIExpression(), !20)
  store [2 x i32] [i32 5, i32 6], ptr %local, !dbg !20
    #dbg_value(ptr %local, !12, !DIExpression(), !20)
    #dbg_value(ptr %pair, !13, !DIExpression(DW_OP_plus_uconst, 4, DW_OP_stack_value), !20)
    #dbg_value(ptr %local, !14, !DIExpression(), !20)
  %first = load i32, ptr %pair, !dbg !20
    #dbg_value(ptr %local, !12, !DIExpression(), !20)
    #dbg_value(ptr %pair, !14, !DIExpression(), !20)
    #dbg_value(<2 x i32> <i32 1, i32 2>, !15, !DIExpression(), !20)
  call void @stop(), !dbg !20
  ret i32 %first, !dbg !20
}

define i32 @main() {
  %sum = call i32 @sum(i32 7, ptr @pair)
  ret i32 0
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, producer: "clang version", emissionKind: FullDebug)
!1 = !DIFile(filename: "references", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!4 = !DICompositeType(tag: DW_TAG_array_type, baseType: !3, size: 64, elements: !{!DISubrange(count: 2)})
!5 = distinct !DISubprogram(name: "sum", file: !1, line: 1, type: !DISubroutineType(types: !{!3}), spFlags: DISPFlagDefinition, unit: !0)
!6 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !3, size: 32)
!10 = !DILocalVariable(name: "extra", arg: 1, scope: !5, type: !3)
!11 = !DILocalVariable(name: "pair", arg: 2, scope: !5, type: !4)
!12 = !DILocalVariable(name: "to_local", scope: !5, type: !6)
!13 = !DILocalVariable(name: "to_second", scope: !5, type: !6)
!14 = !DILocalVariable(name: "changing", scope: !5, type: !6)
!15 = !DILocalVariable(name: "constant", scope: !5, type: !4)
!20 = !DILocation(line: 2, scope: !5)
