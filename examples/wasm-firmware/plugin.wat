;; A plug-in with 256 bytes of memory, which counts in them.
(module
  (import "board" "show" (func $show (param i32)))
  (memory 256 256 (pagesize 1))

  (func (export "count") (param $step i32)
    (i32.store (i32.const 0) (i32.add (i32.load (i32.const 0)) (local.get $step)))
    (call $show (i32.load (i32.const 0))))

  (func (export "poke") (param $address i32)
    (i32.store (local.get $address) (i32.const 0xdead))))
