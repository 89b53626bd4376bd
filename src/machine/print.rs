//! Instructions as GNU syntax, and whole functions as a dump for people.

use std::fmt;

use super::{Callee, Reference, RematId, SiteId};
use super::{Cond, Detail, Function, Inst, Marks, Op, Reg, Role, Shift, SiteKind, Taken, put};
use crate::ir::SourceLoc;

impl Inst {
    /// Appends the instruction in unified syntax, with `qualifier` (`.w` or nothing) after its
    /// mnemonic. If it ends in a label or a reference, the caller is left to append its name.
    pub fn print(&self, qualifier: &str, out: &mut String) {
        let row = self.op.row();
        let flags = if self.marks.has(Marks::SETS_FLAGS) { "s" } else { "" };
        let (cond, [to, _, value, amount]) = (self.cond.suffix(), self.regs);
        let mut shift = |name: &str| put!(out, "{name}{flags}{cond}{qualifier}\t{to:?}, {value:?}");
        match (self.op, self.detail) {
            (Op::It, Detail::Number(bits)) => return print_it(bits, out),
            (Op::Mov, Detail::Shifted(Shift::NONE)) => {}
            (Op::Mov, Detail::Shifted(Shift::RRX)) => {
                return put!(out, "rrx{flags}{cond}\t{to:?}, {value:?}");
            }
            (Op::Mov, Detail::Shifted(by)) => {
                shift(by.kind().name());
                return put!(out, ", #{}", by.amount());
            }
            (Op::Mov, Detail::ShiftedByReg(kind)) => {
                shift(kind.name());
                return put!(out, ", {amount:?}");
            }
            _ => {}
        }
        out.extend([row.mnemonic, flags, cond, qualifier]);
        if let Some(data_type) = row.form.data_type {
            data_type.print(self, out);
        }
        let mut separator = "\t";
        for operand in row.form.operands {
            out.push_str(separator);
            let start = out.len();
            operand.print(self, out);
            if out.len() == start {
                out.truncate(start - separator.len());
            } else {
                separator = ", ";
            }
        }
        if matches!(self.detail, Detail::Label(_) | Detail::Reference(_)) {
            out.push_str(separator);
        }
    }
}

/// Each bit of the mask above its lowest set one says "then" by matching the condition's low bit.
fn print_it(bits: u32, out: &mut String) {
    out.push_str("it");
    for at in (bits.trailing_zeros() + 1..4).rev() {
        out.push(if bits >> at & 1 == bits >> 4 & 1 { 't' } else { 'e' });
    }
    put!(out, "\t{}", Cond::ALL[(bits as usize >> 4 & 15).min(14)].suffix());
}

impl Function {
    /// One line of the dump, without its end.
    pub fn describe(&self, inst: &Inst) -> String {
        let mut text = String::new();
        let out = &mut text;
        if inst.op.row().is_pseudo() {
            put!(out, "{}{}\t", inst.op.row().mnemonic, inst.cond.suffix());
            for reg in inst.regs.iter().filter(|&&reg| reg != Reg::NONE) {
                put!(out, "{reg:?}, ");
            }
        } else {
            inst.print("", out);
        }
        match inst.detail {
            Detail::Label(label) => put!(out, "{label:?}"),
            Detail::Reference(reference) => describe_reference(self.references[reference], out),
            Detail::Site(site) => self.describe_site(site, out),
            Detail::Table(table) => {
                let targets = self.table_entries[self.tables[table]].iter();
                put!(out, "{:?}", targets.map(|&edge| self.edge(edge).to).collect::<Vec<_>>());
            }
            Detail::Number(number) if inst.op.row().is_pseudo() => put!(out, "#{number}"),
            _ => {}
        }
        let text = text.trim_end_matches([',', ' ', '\t']).replacen('\t', " ", 1);
        if inst.loc == SourceLoc::NONE { text } else { format!("{text:32} ; {:?}", inst.loc) }
    }

    fn describe_site(&self, site: SiteId, out: &mut String) {
        let site = self.sites[site];
        match site.kind {
            SiteKind::Call { callee: Callee::Symbol(symbol), .. } => {
                describe_reference(self.references[symbol], out);
                out.push_str(", ");
            }
            SiteKind::Asm(asm) => put!(out, "{asm:?}, "),
            _ => {}
        }
        for operand in &self.operands[site.operands] {
            let role = match operand.role {
                Role::Use => "",
                Role::Def => "=",
                Role::EarlyDef => "=&",
                Role::Modify => "+",
            };
            put!(out, "{role}{:?}", operand.reg);
            if let Some(fixed) = operand.fixed.filter(|&fixed| operand.reg != fixed.into()) {
                put!(out, ":{fixed:?}");
            }
            out.push_str(", ");
        }
        if let SiteKind::Sealed { body, .. } = site.kind {
            let lines: Vec<String> =
                self.sealed[body].iter().map(|inst| self.describe(inst)).collect();
            put!(out, "{{ {} }}", lines.join("; "));
        }
    }

    fn dump_blocks(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for var in self.vars.ids().filter(|&var| self.vars[var].remat != RematId::NONE) {
            let mut remat = self.remats[self.vars[var].remat];
            remat.regs[0] = var.into();
            writeln!(out, "  remat: {}", self.describe(&remat))?;
        }
        for &block in &self.order {
            let data = self.blocks[block];
            writeln!(out, "{block:?}:  ; frequency {}", data.frequency)?;
            for inst in &self.insts[data.insts] {
                writeln!(out, "    {}", self.describe(inst))?;
            }
            for edge in &self.edges[data.edges] {
                match edge.taken {
                    Taken::When(Cond::Always) => write!(out, "    -> {:?}", edge.to)?,
                    Taken::When(cond) => write!(out, "    -> {:?} if {}", edge.to, cond.suffix())?,
                    Taken::ByInstruction => write!(out, "    -> {:?} by instruction", edge.to)?,
                }
                for step in &self.moves[edge.moves] {
                    write!(out, ", {:?} = {:?}", step.to, step.from)?;
                }
                writeln!(out)?;
            }
        }
        Ok(())
    }
}

fn describe_reference(reference: Reference, out: &mut String) {
    match reference {
        Reference::Symbol { symbol, offset: 0, access } => {
            put!(out, "{:?} ({access:?})", symbol.id)
        }
        Reference::Symbol { symbol, offset, access } => {
            put!(out, "{:?}{offset:+} ({access:?})", symbol.id)
        }
        Reference::Literal([low, 0]) => put!(out, "={low:#x}"),
        Reference::Literal([low, high]) => put!(out, "={high:#x}{low:016x}"),
        other => put!(out, "{other:?}"),
    }
}

/// The stream once `finish` has made it, and until then the blocks.
impl fmt::Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for slot in self.slots.ids() {
            let data = self.slots[slot];
            let (size, align) = (data.size, data.align.bytes());
            writeln!(out, "  {slot:?}: {size} bytes, aligned to {align}, {:?}", data.kind)?;
        }
        if self.stream.is_empty() {
            return self.dump_blocks(out);
        }
        self.stream.iter().try_for_each(|inst| match (inst.op, inst.detail) {
            (Op::Label, Detail::Label(label)) => writeln!(out, "{label:?}:"),
            _ => writeln!(out, "    {}", self.describe(inst)),
        })
    }
}
