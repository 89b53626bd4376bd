; A predecessor that decides a branch goes straight to its target.
; passes: jump-threading

define i32 @decided(i1 %c, i1 %d, ptr %p) {
entry:
  br i1 %c, label %side, label %test
side:
  store i32 0, ptr %p
  br label %test
test:
  %go = phi i1 [ true, %side ], [ %d, %entry ]
  br i1 %go, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}

define i32 @keeps_assembly_single(i1 %c, i1 %d, ptr %p) {
entry:
  br i1 %c, label %side, label %test
side:
  store i32 0, ptr %p
  br label %test
test:
  %go = phi i1 [ true, %side ], [ %d, %entry ]
  call void asm sideeffect "label:", ""()
  br i1 %go, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
