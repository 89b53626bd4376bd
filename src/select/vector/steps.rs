//! Structure accesses take no offset, but can step their base for nothing.
//!
//! So an access looks at the code that follows it, which has been selected already, for a sum on
//! the same base, and takes that over. A run of accesses thus becomes a chain, and the last of them
//! steps the loop's pointer.

use super::Vectors;
use crate::machine::{Cond, Detail, Inst, Marks, Op, Reg};
use crate::select::address::Place;
use crate::select::core::*;

/// How many instructions ahead a sum is sought.
const REACH: usize = 48;

/// The base of a structure access, and how the access must change it.
#[derive(Clone, Copy)]
pub struct Base {
    pub reg: Reg,
    /// `Reg::NONE` for the size of the access.
    pub step: Option<Reg>,
}

impl Base {
    pub fn apply(self, mut access: Inst) -> Inst {
        access.regs[1] = self.reg;
        if let (Some(step), Detail::Structure { writeback, .. }) = (self.step, &mut access.detail) {
            (access.regs[2], *writeback) = (step, true);
        }
        access
    }
}

impl Vectors<'_, '_> {
    /// The base for an access of `bytes` bytes. It steps by a register only if `takes_register`.
    pub(super) fn stepping_base(&mut self, place: Place, bytes: u32, takes_register: bool) -> Base {
        let found = self.following_sum(place.base).and_then(|at| {
            let sum = self.buffers.code[at];
            let step = match sum.detail {
                Detail::Imm(imm) => {
                    let term =
                        if sum.op == Op::Add { imm.value() } else { imm.value().wrapping_neg() };
                    match term.wrapping_sub(place.offset as u32) {
                        distance if distance == bytes => Reg::NONE,
                        0 => return None,
                        distance if takes_register && self.is_in_loop() => {
                            self.constant_reg(distance)
                        }
                        _ => return None,
                    }
                }
                Detail::None if takes_register && place.offset == 0 && self.is_ready(at) => {
                    sum.regs[2]
                }
                _ => return None,
            };
            Some((at, step))
        });
        let reg = self.addresses().address_of(place);
        let Some((at, step)) = found else { return Base { reg, step: None } };
        let reg = self.make(copy(reg));
        let sum = &mut self.buffers.code[at];
        *sum = Inst { loc: sum.loc, ..Inst::copy(sum.regs[0], reg) };
        Base { reg, step: Some(step) }
    }

    /// Where the next use of `base` is, if that adds something to it.
    fn following_sum(&self, base: Reg) -> Option<usize> {
        let later = &self.buffers.code[..self.chunk_start];
        let reach = if self.optimizes && base.as_var().is_some() { REACH } else { 0 };
        let window = later.iter().enumerate().rev().take(reach);
        let (at, sum) = window
            .take_while(|(_, inst)| inst.op != Op::Call)
            .find(|(_, inst)| inst.regs.contains(&base))?;
        let is_plain = sum.cond == Cond::Always && sum.marks == Marks::NONE && sum.regs[1] == base;
        (is_plain && matches!(sum.op, Op::Add | Op::Sub) && sum.regs[0].as_var().is_some())
            .then_some(at)
    }

    /// Whether the sum at `at` adds a variable that has its value by now.
    fn is_ready(&self, at: usize) -> bool {
        let sum = self.buffers.code[at];
        let may_define = |inst: &Inst| {
            matches!(inst.detail, Detail::Site(_)) || inst.regs.contains(&sum.regs[2])
        };
        sum.op == Op::Add
            && sum.regs[2].as_var().is_some()
            && !self.buffers.code[at + 1..].iter().any(may_define)
    }
}
