//! Instructions that no core has: later passes turn them into real ones.

use super::form::forms;

forms! {
    BARE => [];
}

macro_rules! pseudo_rows {
    ([$next:ident $($later:ident)*] $($rows:tt)*) => { $next! { [$($later)*] $($rows)*
        // Pseudo-instructions that `finish` removes.
        [Def Use Use Use] [] {
            /// `regs[0] = regs[1]`, of one size: core and S registers mix.
            Copy "copy" BARE NONE NONE [];
            /// Gives `regs[0]` no value in particular.
            Undefined "undefined" BARE NONE NONE [];
            /// `regs[0] = Number`: any 32 bits, into a core register.
            Constant "constant" BARE NONE NONE [];
            /// `regs[0] = regs[1] + Number`, where `regs[1]` is a slot or `sp`. In Thumb-1 this and
            /// `Constant` last until the blocks are written out, and any register may be the base.
            SlotAddress "slot_address" BARE NONE NONE [];
            /// `regs[0]` = the frame pointer. It points at the caller's, with the return address above.
            FrameAddress "frame_address" BARE NONE NONE [];
            /// `regs[0]` = the bytes that the frame keeps at `sp` for the arguments of calls.
            OutgoingBytes "outgoing_bytes" BARE NONE NONE [];
        }
        [Def Use Use Use] [LOADS] {
            /// Loads any kind of register from the spill slot `regs[1]`.
            Reload "reload" BARE NONE NONE [];
        }
        [Use Use Use Use] [STORES] {
            /// Stores any kind of register to the spill slot `regs[1]`.
            Spill "spill" BARE NONE NONE [];
        }
        [EarlyDef Use Use Use] [ORDERED UNCONDITIONAL WRITES_FLAGS] {
            /// `regs[0]` = `regs[1]` new bytes of stack, aligned to `Number` bytes, above the outgoing arguments.
            Alloca "alloca" BARE NONE NONE [];
        }
        [Use Use Use Use] [ORDERED UNCONDITIONAL] {
            /// A `Site` of fixed definitions, first in a block with at most one predecessor: parameters,
            /// the results of a call that may unwind, or an exception.
            Receive "receive" BARE NONE NONE [];
            /// Computes the frame's base pointer again, after a long jump that did not restore it.
            RecoverBase "recover_base" BARE NONE NONE [];
        }
        [Use Use Use Use] [ORDERED] {
            /// A `Site`. The epilogue goes here.
            Return "return" BARE NONE NONE [];
            /// A `Site`. The epilogue goes here.
            TailCall "tail_call" BARE NONE NONE [];
        }
        [Use Use Use Use] [ORDERED] {
            /// Traps with the code `Number`, if its condition holds.
            TrapIf "trap" BARE NONE NONE [];
        }
        [Use Use Use Use] [ORDERED LOADS STORES WRITES_FLAGS] {
            /// A `Site`.
            Call "call" BARE NONE NONE [];
        }
        [Use Use Use Use] [ORDERED LOADS STORES WRITES_FLAGS UNCONDITIONAL] {
            /// A `Site`.
            Sealed "sealed" BARE NONE NONE [];
            /// A `Site`.
            Asm "asm" BARE NONE NONE [];
        }

        // Pseudo-instructions that `encode` expands.
        [Use Use Use Use] [ORDERED UNCONDITIONAL] {
            /// Places its `Label`.
            Label "label" BARE NONE NONE [];
        }
        [Def Use Use Use] [] {
            /// `regs[0]` = a `Reference` to a symbol or block, in the best way that the target has.
            /// It needs no other register, and leaves the flags alone.
            LoadAddress "load_address" BARE NONE NONE [];
            /// `regs[0]` = a `Reference::Literal`, into any kind of register.
            LoadLiteral "load_literal" BARE NONE NONE [];
        }
        [Use Use Use Use] [ORDERED UNCONDITIONAL] {
            /// Jumps by entry `regs[1]` of its `Table`. It may overwrite `r12`, which the allocator keeps clear.
            JumpTable "jump_table" BARE NONE NONE [];
        }

        // What assembly source adds to a stream.
        [Use Use Use Use] [ORDERED UNCONDITIONAL] {
            /// Data: a `Number`, or a `Reference` to an expression.
            Byte ".byte" BARE NONE NONE [];
            Half ".short" BARE NONE NONE [];
            Word ".long" BARE NONE NONE [];
            /// A `Reference` to any number of bytes.
            Bytes ".ascii" BARE NONE NONE [];
            /// `Number` bytes of zeros.
            Zeros ".zero" BARE NONE NONE [];
            /// An instruction, given as a `Number`.
            Raw ".inst" BARE NONE NONE [];
            /// Pads to a multiple of `Number` bytes, with `nop`s.
            Align ".balign" BARE NONE NONE [];
            /// The same with zeros.
            AlignData ".balign" BARE NONE NONE [];
            /// Places the pending literals here.
            Pool ".ltorg" BARE NONE NONE [];
            /// No literal pool may come within the next `Number` instructions of the stream.
            Unbroken "unbroken" BARE NONE NONE [];
            /// Assembles for another core or instruction set from here on: a `Reference` to its features.
            Retarget "retarget" BARE NONE NONE [];
            /// A `Reference` to a line that only assembly text has.
            Text "text" BARE NONE NONE [];
            /// One byte, the `Number`, of the call frame instructions that take effect here.
            FrameRule ".cfi_escape" BARE NONE NONE [];
        }
    }};
}
pub(super) use pseudo_rows;
