; Addressing modes, shared bases, and short copies.
; flags(arm): -mtriple=armv7-unknown-linux-gnueabihf
; flags(thumb): -mtriple=thumbv7-unknown-linux-gnueabihf

@state.0 = internal global i32 0, align 4
@state.1 = internal global i32 0, align 4

define i32 @scaled(ptr %p, i32 %i) nounwind {
entry:
  %arrayidx = getelementptr inbounds i32, ptr %p, i32 %i
  %0 = load i32, ptr %arrayidx, align 4
  ret i32 %0
}

define signext i16 @scaled_half(ptr %p, i32 %i) nounwind {
entry:
  %arrayidx = getelementptr inbounds i16, ptr %p, i32 %i
  %0 = load i16, ptr %arrayidx, align 2
  ret i16 %0
}

define i32 @fields(i32 %x) nounwind {
entry:
  %0 = load i32, ptr @state.0, align 4
  %add = add nsw i32 %0, %x
  store i32 %add, ptr @state.0, align 4
  %1 = load i32, ptr @state.1, align 4
  %inc = add nsw i32 %1, 1
  store i32 %inc, ptr @state.1, align 4
  ret i32 %1
}

define double @unaligned(ptr %p) nounwind {
entry:
  %d = getelementptr inbounds nuw i8, ptr %p, i32 1
  %0 = load double, ptr %d, align 1
  ret double %0
}

define float @from_memory(ptr %p) nounwind {
entry:
  %0 = load i32, ptr %p, align 4
  %conv = sitofp i32 %0 to float
  ret float %conv
}

define void @to_memory(ptr %p, float %x) nounwind {
entry:
  %conv = fptosi float %x to i32
  store i32 %conv, ptr %p, align 4
  ret void
}

define void @move_float(ptr %p, ptr %q) nounwind {
entry:
  %0 = load float, ptr %q, align 4
  store float %0, ptr %p, align 4
  ret void
}

define void @copy(ptr %p, ptr %q) nounwind {
entry:
  tail call void @llvm.memcpy.p0.p0.i32(ptr align 4 %p, ptr align 4 %q, i32 12, i1 false)
  ret void
}

declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)

define void @copy_long(ptr %p, ptr %q) nounwind {
entry:
  tail call void @llvm.memcpy.p0.p0.i32(ptr align 1 %p, ptr align 1 %q, i32 32, i1 false)
  ret void
}

define void @fill(ptr %p) nounwind {
entry:
  tail call void @llvm.memset.p0.i32(ptr align 1 %p, i8 0, i32 7, i1 false)
  ret void
}

declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)

define void @fill_long(ptr %p) nounwind {
entry:
  tail call void @llvm.memset.p0.i32(ptr align 1 %p, i8 0, i32 48, i1 false)
  ret void
}

define i32 @increment(ptr %p) nounwind {
entry:
  %0 = atomicrmw add ptr %p, i32 1 seq_cst, align 4
  ret i32 %0
}

define void @set_fields(ptr %p) nounwind {
entry:
  store i8 1, ptr %p, align 2
  %b = getelementptr inbounds nuw i8, ptr %p, i32 1
  store i8 2, ptr %b, align 1
  %c = getelementptr inbounds nuw i8, ptr %p, i32 2
  store i16 0, ptr %c, align 2
  ret void
}

define void @put_big_endian(ptr %p, i32 %x) nounwind {
entry:
  %shr = lshr i32 %x, 24
  %conv = trunc nuw i32 %shr to i8
  store i8 %conv, ptr %p, align 1
  %shr1 = lshr i32 %x, 16
  %conv2 = trunc i32 %shr1 to i8
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %p, i32 1
  store i8 %conv2, ptr %arrayidx3, align 1
  %shr4 = lshr i32 %x, 8
  %conv5 = trunc i32 %shr4 to i8
  %arrayidx6 = getelementptr inbounds nuw i8, ptr %p, i32 2
  store i8 %conv5, ptr %arrayidx6, align 1
  %conv7 = trunc i32 %x to i8
  %arrayidx8 = getelementptr inbounds nuw i8, ptr %p, i32 3
  store i8 %conv7, ptr %arrayidx8, align 1
  ret void
}

define i32 @far_fields(ptr %p) nounwind {
entry:
  %arrayidx = getelementptr inbounds nuw i8, ptr %p, i32 20000
  %0 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds nuw i8, ptr %p, i32 20012
  %1 = load i32, ptr %arrayidx1, align 4
  %add = add nsw i32 %1, %0
  ret i32 %add
}

define i32 @backwards(ptr %p, i32 %i) nounwind {
entry:
  %sub = sub nsw i32 0, %i
  %arrayidx = getelementptr inbounds i32, ptr %p, i32 %sub
  %0 = load i32, ptr %arrayidx, align 4
  ret i32 %0
}
