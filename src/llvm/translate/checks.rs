//! What sanitizers and profilers ask of the code generator.

use super::{CallSite, Entry, Translator};
use crate::error::{Error, Result};
use crate::ir::{Access, Align, BinaryOp, Call, CastOp, Hook, Hooks, Inst, Intrinsic, Type, Value};
use crate::llvm::constant::Operand;
use crate::llvm::metadata::Node;
use crate::llvm::vocabulary::{self, Attachment, Bundle, Class, refusal};
use crate::target::Features;

/// What the operand bundles of the next call come to.
pub enum Bundles {
    CalleeType(Operand),
    Refused(Error),
}

impl Translator<'_> {
    /// Takes in an attachment of the function itself.
    pub fn annotate(&mut self, kind: Attachment, node: &Node) -> Result<()> {
        let known = self.module.annotations.get(&self.function.symbol);
        let own = &mut self.function.annotations;
        let annotations = own.get_or_insert_with(|| Box::new(known.cloned().unwrap_or_default()));
        kind.annotate(node, self.module.target.endian, annotations)
    }

    /// Notes an operand bundle of the next call, with its first operand.
    pub fn add_bundle(&mut self, tag: &[u8], first: Option<Operand>) {
        self.bundles = match (vocabulary::bundle(tag), first) {
            _ if matches!(self.bundles, Some(Bundles::Refused(_))) => return,
            (Some(Class::Hint), _) => return,
            (Some(Class::Honoured(Bundle::CalleeType)), Some(ty)) => Some(Bundles::CalleeType(ty)),
            _ => Some(Bundles::Refused(refusal("operand bundle", tag))),
        };
    }

    /// For `-fsanitize=kcfi`: traps unless the word before the callee's entry is the expected type.
    #[cold]
    pub(super) fn obey_bundles(&mut self, bundles: Bundles, callee: Value) -> Result<()> {
        let expected = match bundles {
            Bundles::CalleeType(ty) => self.typed(ty, Type::I32)?,
            Bundles::Refused(error) => return Err(error),
        };
        if !matches!(self.function[callee], Inst::Address { .. }) {
            let without_thumb_bit = self.word(!1);
            let address = self.compute(BinaryOp::And, callee, without_thumb_bit);
            let access = Access { volatile: true, ..Access::plain(Align::WORD) };
            let found = self.push(Inst::Load { access, address, offset: -4 }, Type::I32);
            let check = "cmp $0, $1\n\tbeq 1f\n\tudf #254\n1:".to_owned();
            self.push_asm(check, "r,r,~{cc}", &[found, expected], Type::VOID);
        }
        Ok(())
    }

    /// Calls the hooks that come before inlining, and leaves the others to a pass.
    pub(super) fn add_hooks(&mut self) {
        let symbol = self.function.symbol;
        let group = &self.header.groups[self.header.globals[symbol].attributes.group];
        if group.late_hooks != Hooks::default() {
            self.function.attributes.hooks =
                Some((group.late_hooks, self.module.reference(symbol)));
        }
        if group.early_hooks != Hooks::default() {
            crate::ir::call_hooks(self.function, group.early_hooks, self.module.reference(symbol));
        }
    }

    /// `llvm.arm.gnu.eabi.mcount`, which clang before version 19 calls itself.
    pub(super) fn gnu_mcount(&mut self) -> Entry {
        let op = Intrinsic::ReturnAddress(0);
        let caller = self.push(Inst::Intrinsic { op, args: Default::default() }, Type::PTR);
        let (asm, args) =
            (self.function.asms.add(Hook::gnu_call()), self.function.lists.add([caller]));
        self.push(Inst::Asm { asm, args }, Type::PTR);
        Entry::Nothing
    }

    /// A trap under `-ftrap-function`. `llvm.ubsantrap` passes on the kind of its check.
    pub(super) fn call_trap_function(&mut self, site: &CallSite, args: &[Value]) -> Result<Entry> {
        let missing = || refusal("attribute", b"trap-func-name");
        let callee = self.module.reference(self.header.trap_function.ok_or_else(missing)?);
        let words: Vec<Value> =
            args.iter().map(|&arg| self.resize(arg, Type::I32, CastOp::ZExt)).collect();
        let no_merge = site.traits.has(crate::llvm::attributes::Traits::NO_MERGE);
        self.call_symbol(
            callee,
            &words,
            Call { no_unwind: true, cold: true, no_merge, ..Call::default() },
        );
        Ok(Entry::Nothing)
    }

    /// PMCCNTR of the performance monitors, which has 32 bits. As in LLVM, 0 on a core without them.
    pub(super) fn cycle_counter(&mut self) -> Value {
        let target = self.function.attributes.target;
        if !target.has(Features::V7) || target.has(Features::M_PROFILE) {
            return self.number(Type::I64, 0);
        }
        let cycles = self.push_asm("mrc p15, #0, $0, c9, c13, #0".to_owned(), "=r", &[], Type::I32);
        self.resize(cycles, Type::I64, CastOp::ZExt)
    }
}
