//! A function as text, for people. Constants and addresses are written where they are used.
//!
//! ```text
//! function @2(v0: i32) -> i32 {
//! block0:
//!     v2: i32 = add nsw v0, 1
//!     return v2
//! }
//! ```

use std::fmt::{self, Debug, Display, Formatter};

use super::{
    Access, Case, Flags, Function, Inst, Intrinsic, Libcall, Ordering, SymbolId, Tail, Type, Value,
};
use crate::table::Run;

const FLAG_NAMES: [(Flags, &str); 15] = [
    (Flags::NO_SIGNED_WRAP, "nsw"),
    (Flags::NO_UNSIGNED_WRAP, "nuw"),
    (Flags::EXACT, "exact"),
    (Flags::DISJOINT, "disjoint"),
    (Flags::NON_NEGATIVE, "nneg"),
    (Flags::IN_BOUNDS, "inbounds"),
    (Flags::DERIVED, "derived"),
    (Flags::NONZERO, "nonzero"),
    (Flags::NO_NANS, "nnan"),
    (Flags::NO_INFINITIES, "ninf"),
    (Flags::NO_SIGNED_ZEROS, "nsz"),
    (Flags::RECIPROCAL, "arcp"),
    (Flags::CONTRACT, "contract"),
    (Flags::APPROXIMATE, "afn"),
    (Flags::REASSOCIATE, "reassoc"),
];

/// Displays as its closure writes.
struct With<F>(F);

fn with<F: Fn(&mut Formatter<'_>) -> fmt::Result>(write: F) -> With<F> {
    With(write)
}

impl<F: Fn(&mut Formatter<'_>) -> fmt::Result> Display for With<F> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.0(out)
    }
}

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn name(op: impl Debug) -> String {
    format!("{op:?}").to_lowercase()
}

fn flagged(op: impl Debug, flags: Flags) -> String {
    let set = FLAG_NAMES.iter().filter(|(flag, _)| flags.has(*flag));
    set.fold(name(op), |text, (_, flag)| text + " " + flag)
}

fn symbol(id: SymbolId) -> String {
    Libcall::from_id(id).map_or_else(|| format!("{id:?}"), |helper| format!("@{}", helper.name()))
}

fn plus(offset: i32) -> String {
    if offset == 0 { String::new() } else { format!("{offset:+}") }
}

fn manner(access: Access) -> String {
    let mut text = format!("align {}", access.align.bytes());
    if access.volatile {
        text += " volatile";
    }
    if access.ordering != Ordering::NotAtomic {
        text = format!("{text} {}", name(access.ordering));
    }
    text
}

impl Function {
    /// A value as an operand.
    fn operand(&self, value: Value) -> String {
        let Some(&inst) = self.insts.get(value.0 as usize) else { return format!("{value:?}") };
        let ty = self.ty(value);
        match inst {
            Inst::Undef => "undef".into(),
            Inst::Const(bits) => {
                let lane = match ty.lane() {
                    Type::F32 => format!("{:?}", f32::from_bits(bits as u32)),
                    Type::F64 => format!("{:?}", f64::from_bits(bits)),
                    lane if lane.is_int() && (2..=64).contains(&lane.bits()) => {
                        lane.signed(bits).to_string()
                    }
                    lane if lane.is_int() => bits.to_string(),
                    _ => format!("{bits:#x}"),
                };
                if ty.is_vector() { format!("<{lane}, ...>") } else { lane }
            }
            Inst::WideConst(words) => {
                let words = self.words[words].iter().rev();
                words.fold("0x".into(), |text, word| format!("{text}{word:08x}"))
            }
            Inst::ConstVector(lanes) => format!("<{}>", self.operands(&self.lists[lanes])),
            Inst::Address { symbol: to, offset } => symbol(to.id) + &plus(offset),
            Inst::BlockAddress(label) => format!("{:?}.label{}", label.function, label.number),
            Inst::Pinned => "pinned".into(),
            Inst::SlotAddress { slot, offset } => format!("{slot:?}{}", plus(offset)),
            _ => format!("{value:?}"),
        }
    }

    fn operands(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.operand(value)))
    }

    fn typed(&self, value: Value) -> String {
        format!("{value:?}: {:?}", self.ty(value))
    }

    fn targets(&self, cases: Run<Case>) -> String {
        list(self.cases[cases].iter().map(|case| match case.key {
            Value::NONE => format!("{:?}", case.to),
            key => format!("{} => {:?}", self.operand(key), case.to),
        }))
    }

    /// One scheduled instruction, with its results.
    pub(crate) fn show(&self, value: Value) -> impl Display {
        with(move |out| {
            let results = (0..self.result_count(value)).map(|n| self.typed(value.nth(n)));
            if self.ty(value) != Type::VOID {
                write!(out, "{} = ", list(results))?;
            }
            write!(out, "{}", self.operation(value).trim_end())
        })
    }

    fn operation(&self, value: Value) -> String {
        let mut operands = Vec::new();
        self.for_each_operand(value, |operand| operands.push(operand));
        let all = self.operands(&operands);
        match self[value] {
            Inst::Phi(incoming) => {
                let entries = self.incoming[incoming].iter();
                let entries = entries.map(|e| format!("{:?}: {}", e.from, self.operand(e.value)));
                format!("phi [{}]", list(entries))
            }
            Inst::Unary { op, flags, .. } => format!("{} {all}", flagged(op, flags)),
            Inst::Binary { op, flags, .. } => format!("{} {all}", flagged(op, flags)),
            Inst::Ternary { op, flags, .. } => format!("{} {all}", flagged(op, flags)),
            Inst::Cast { op, flags, .. } => format!("{} {all}", flagged(op, flags)),
            Inst::Overflow { op, .. } => format!("overflow {} {all}", name(op)),
            Inst::Compare { cond, .. } => format!("compare {} {all}", name(cond)),
            Inst::FloatCompare { cond, flags, .. } => {
                format!("fcompare {} {all}", flagged(cond, flags))
            }
            Inst::Select { .. } => format!("select {all}"),
            Inst::ExtractLane { .. } => format!("extract {all}"),
            Inst::InsertLane { .. } => format!("insert {all}"),
            Inst::Shuffle { .. } => format!("shuffle {all}"),
            Inst::Neon { op, element, number, .. } => {
                format!("v{}.{} {all}, #{number}", name(op), name(element))
            }
            Inst::ThreadLocal(of) => format!("threadlocal {}", symbol(of.id)),
            Inst::Load { access, offset, .. } => {
                format!("load [{all}{}] {}", plus(offset), manner(access))
            }
            Inst::Store { access, address, offset, value } => format!(
                "store {:?} {}, [{}{}] {}",
                self.ty(value),
                self.operand(value),
                self.operand(address),
                plus(offset),
                manner(access)
            ),
            Inst::CopyMemory { overlaps, align, volatile, .. } => {
                let verb = if overlaps { "move" } else { "copy" };
                format!("{verb} {all} {}", manner(Access { volatile, ..Access::plain(align) }))
            }
            Inst::FillMemory { align, volatile, .. } => {
                format!("fill {all} {}", manner(Access { volatile, ..Access::plain(align) }))
            }
            Inst::Atomic { op, access, .. } => {
                format!("atomic {} {all} {}", name(op), manner(access))
            }
            Inst::CompareExchange { access, .. } => format!("cmpxchg {all} {}", manner(access)),
            Inst::Fence(ordering) => format!("fence {}", name(ordering)),
            Inst::Alloca { align, .. } => format!("alloca {all} align {}", align.bytes()),
            Inst::Lifetime { starts, slot } => {
                format!("lifetime {} {slot:?}", if starts { "start" } else { "end" })
            }
            Inst::Intrinsic { op: Intrinsic::Math(function), .. } => {
                format!("{} {all}", name(function))
            }
            Inst::Intrinsic { op, .. } => format!("{} {all}", name(op)),
            Inst::Call { call, .. } => {
                let verb = match self.calls[call].tail {
                    Tail::Never => "call",
                    Tail::Allowed => "tail call",
                    Tail::Required => "musttail call",
                };
                let (callee, args) = operands.split_at(operands.len().min(1));
                format!("{verb} {}({})", self.operands(callee), self.operands(args))
            }
            Inst::Asm { asm, .. } => {
                let asm = &self.asms[asm];
                let constraints: Vec<_> = asm.constraints.iter().map(|it| it.to_string()).collect();
                format!(
                    "asm \"{}\" {:?} ({all})",
                    asm.template.escape_ascii(),
                    constraints.join(",")
                )
            }
            Inst::LandingPad(clauses) => format!("landingpad ({} clauses)", clauses.len()),
            Inst::Jump(to) => format!("jump {to:?}"),
            Inst::Branch { odds, yes, no, .. } => {
                let odds = odds.probability().map(|odds| format!(" ({:.0}%)", odds * 100.0));
                format!("branch {all}, {yes:?}{}, {no:?}", odds.unwrap_or_default())
            }
            Inst::Switch { cases, .. } => format!("switch {all} [{}]", self.targets(cases)),
            Inst::IndirectJump { targets, .. } => format!("jump {all} [{}]", self.targets(targets)),
            Inst::Invoke { normal, pad } => format!("jump {normal:?} unwind {pad:?}"),
            Inst::AsmJump { targets } => format!("asmjump [{}]", self.targets(targets)),
            Inst::Return(_) => format!("return {all}"),
            Inst::Unreachable => "unreachable".into(),
            Inst::Alias(other) => format!("alias {}", self.operand(other)),
            _ => self.operand(value),
        }
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let mut params: Vec<_> = self.params.iter().map(|&param| self.typed(param)).collect();
        params.extend(self.signature.variadic.then(|| "...".into()));
        write!(out, "function {}({})", symbol(self.symbol), list(params))?;
        if !self.results.is_empty() {
            write!(out, " -> {}", list(self.results.iter().map(name)))?;
        }
        writeln!(out, " {{")?;
        for slot in self.slots.ids().filter(|&slot| self.slots[slot].size > 0) {
            let data = self.slots[slot];
            writeln!(out, "    {slot:?}: {} bytes, align {}", data.size, data.align.bytes())?;
        }
        for block in self.blocks.ids().filter(|&block| !self.body(block).is_empty()) {
            writeln!(out, "{block:?}:")?;
            for &value in self.body(block) {
                writeln!(out, "    {}", self.show(value))?;
            }
        }
        writeln!(out, "}}")
    }
}
