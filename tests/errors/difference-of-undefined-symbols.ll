; error: a difference of addresses that no relocation gives, in `distance`
@a = external global i32
@b = external global i32
@distance = global i32 sub (i32 ptrtoint (ptr @a to i32), i32 ptrtoint (ptr @b to i32))
