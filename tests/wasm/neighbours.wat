(module
  (import "host" "flush" (func $flush))
  (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (memory 1)
  (func (export "twice") (param f32) (result f32)
    (call $flush)
    (f32.add (local.get 0) (local.get 0)))
  ;; For 0.1 s on the monotonic clock.
  (func (export "sleep") (result i32)
    (i32.store (i32.const 16) (i32.const 1))
    (i64.store (i32.const 24) (i64.const 100000000))
    (call $poll (i32.const 0) (i32.const 64) (i32.const 1) (i32.const 128)))
  ;; One byte, to the standard output.
  (func (export "write") (result i32)
    (i64.store (i32.const 0) (i64.const 0x100000000))
    (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 128)))
  (func $deeper (export "recurse") (call $deeper) (call $deeper)))
