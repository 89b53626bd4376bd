; A copy of a copy reads the original.
; passes: copies

define void @through_a_temporary(ptr noalias %to, ptr %from) {
  %between = alloca [100 x i8]
  call void @llvm.memcpy.p0.p0.i32(ptr %between, ptr %from, i32 100, i1 false)
  call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr %between, i32 100, i1 false)
  ret void
}

define void @keeps_the_old_contents(ptr noalias %to, ptr %from) {
  %between = alloca [100 x i8]
  call void @llvm.memcpy.p0.p0.i32(ptr %between, ptr %from, i32 100, i1 false)
  store i8 1, ptr %from
  call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr %between, i32 100, i1 false)
  ret void
}
