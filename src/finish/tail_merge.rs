//! Tail merging: shares the common ends of blocks that go on to one place, or that all leave the function.
//!
//! Of the blocks that jump to one place, all but one need a branch anyway. After the merge they
//! branch a little earlier.

use super::Context;
use super::flow::{add_block, jump, only_successor};
use super::frame::Frame;
use super::liveness::FLAGS;
use crate::ir::Goal;
use crate::machine::{
    Block, Callee, Detail, Function, Inst, Marks, Op, Reference, ReferenceId, SiteKind,
};
use crate::table::Run;

/// A block that runs more often than this is left whole, unless size is the goal.
const HOT: f32 = 2.0;

#[derive(Default)]
pub struct Scratch {
    /// Each block with its successor and the hash of its last instruction.
    ends: Vec<(Block, u64, Block)>,
    /// The runs of `ends` that have the same successor, and are still to be merged.
    pending: Vec<Run<Block>>,
}

pub fn merge_tails(context: &mut Context, function: &mut Function) {
    let Context { tails: Scratch { ends, pending }, frame, .. } = context;
    if function.order.len() < 3 {
        return;
    }
    let for_speed = function.attributes.goal == Goal::Speed;
    ends.clear();
    for &block in function.order.iter().skip(1) {
        let data = &function.blocks[block];
        let next = only_successor(function, block);
        if (next.is_some() || data.edges.is_empty())
            && !(for_speed && data.frequency > HOT)
            && !data.insts.is_empty()
        {
            ends.push((next.unwrap_or(Block::NONE), 0, block));
        }
    }
    ends.sort_unstable();
    let mut start = 0;
    for group in ends.chunk_by(|a, b| a.0 == b.0) {
        pending.extend((group.len() > 1).then_some(Run::new(start..start + group.len())));
        start += group.len();
    }

    while let Some(run) = pending.pop() {
        let mut start = run.range().start;
        let ends = &mut ends[run.range()];
        for end in ends.iter_mut() {
            end.1 = function.insts[function.blocks[end.2].insts]
                .last()
                .map_or(0, |last| fingerprint(function, last));
        }
        ends.sort_unstable();
        for group in ends.chunk_by(|a, b| a.1 == b.1) {
            if group.len() > 1 && merge(function, frame, group) {
                pending.push(Run::new(start..start + group.len()));
            }
            start += group.len();
        }
    }
}

/// Moves what all of `group` end with to a new block. Returns whether there was enough of it.
fn merge(function: &mut Function, frame: &Frame, group: &[(Block, u64, Block)]) -> bool {
    let body = |block: Block| &function.insts[function.blocks[block].insts];
    let first = group[0].2;
    let length = group[1..].iter().fold(usize::MAX, |length, end| {
        let pairs = body(first).iter().rev().zip(body(end.2).iter().rev()).take(length);
        pairs.take_while(|(a, b)| is_same(function, a, b)).count()
    });
    let run = function.blocks[first].insts.range();
    let tail = Run::new(run.end - length..run.end);
    let size: usize = function.insts[tail].iter().map(|inst| frame.length(function, inst)).sum();
    let edges = function.blocks[first].edges;
    // A block that left the function had no branch before.
    if size <= usize::from(edges.is_empty())
        && (length == 0 || !group.iter().all(|end| body(end.2).len() > 1))
    {
        return false;
    }

    let frequency = group.iter().map(|end| function.blocks[end.2].frequency).sum();
    function.edges[edges].iter_mut().for_each(|edge| edge.frequency = frequency);
    let shared = add_block(function, first, tail, edges, frequency);
    function.live_in[shared] |= FLAGS;
    for &(_, _, block) in group {
        let run = function.blocks[block].insts.range();
        if let Some(tracking) = &mut function.tracking {
            let pairs = function.insts[tail]
                .iter()
                .zip(&function.insts[Run::new(run.end - length..run.end)]);
            tracking
                .merged_tails
                .extend(pairs.map(|(a, b)| (a.loc, b.loc)).filter(|(a, b)| a != b));
        }
        function.blocks[block].insts = Run::new(run.start..run.end - length);
        function.blocks[block].edges = jump(function, shared, function.blocks[block].frequency);
    }
    true
}

fn is_same(function: &Function, a: &Inst, b: &Inst) -> bool {
    if (a.op, a.cond, a.marks, a.regs) != (b.op, b.cond, b.marks, b.regs)
        || a.marks.has_any(Marks::BUILDS_FRAME | Marks::NO_MERGE)
        || function.attributes.keeps_positions && a.loc != b.loc
        || matches!(a.op, Op::Udf | Op::TrapIf)
    {
        return false;
    }
    match (a.detail, b.detail) {
        (Detail::Reference(a), Detail::Reference(b)) => {
            function.references[a] == function.references[b]
        }
        (Detail::Site(a), Detail::Site(b)) => {
            let (a, b) = (&function.sites[a], &function.sites[b]);
            let [of_a, of_b] = [a, b].map(|site| {
                function.operands[site.operands].iter().map(|operand| (operand.reg, operand.role))
            });
            let is_same_kind = match (a.kind, b.kind) {
                (SiteKind::Values, SiteKind::Values) => true,
                (
                    SiteKind::Call { callee: a, pad: None },
                    SiteKind::Call { callee: b, pad: None },
                ) => match (a, b) {
                    (Callee::Symbol(a), Callee::Symbol(b)) => {
                        function.references[a] == function.references[b]
                    }
                    _ => matches!((a, b), (Callee::Register, Callee::Register)),
                },
                _ => false,
            };
            is_same_kind && a.clobbers == b.clobbers && of_a.eq(of_b)
        }
        (a, b) => a == b,
    }
}

/// Equal for instructions that are the same. It orders the merges, so it must not depend on the host.
fn fingerprint(function: &Function, inst: &Inst) -> u64 {
    let of_reference = |reference: ReferenceId| match function.references[reference] {
        Reference::Symbol { symbol, offset, .. } => symbol.id.0 ^ (offset as u32).rotate_left(20),
        Reference::Literal([low, _]) => low as u32,
        _ => 0,
    };
    let detail = match inst.detail {
        Detail::Imm(imm) => imm.value(),
        Detail::Number(number) => number,
        Detail::Offset { offset, .. } => offset as u32,
        Detail::Reference(reference) => of_reference(reference),
        Detail::Site(site) => match function.sites[site].kind {
            SiteKind::Call { callee: Callee::Symbol(callee), .. } => of_reference(callee),
            _ => function.sites[site].operands.len() as u32,
        },
        _ => 0,
    };
    let regs = inst.regs.map(|reg| reg.as_physical().map_or(0, |reg| reg.first_unit() + 1));
    let parts =
        [inst.op as u32, inst.cond as u32, inst.marks.has(Marks::UNDOES_FRAME).into(), detail];
    parts
        .into_iter()
        .chain(regs)
        .fold(0, |hash, part| (hash ^ u64::from(part)).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}
