//! Writes the blocks out in order, with their branches, calls and epilogues.

use super::emitter::Emitter;
use super::frame::Frame;
use super::liveness::FLAGS;
use super::prologue::probe_stack;
use super::{Context, security, shorten, thumb1_stream};
use crate::ir::{Align, Goal, Loop, SourceLoc};
use crate::machine::{
    Block, Callee, Cond, Detail, Edge, Function, Inst, Label, Landing, Marks, Op, Reg, SiteId,
    SiteKind, Taken,
};
use crate::table::{Id, Run};

pub fn linearize(context: &mut Context, function: &mut Function) {
    function.label_count = function.blocks.len() as u32;
    let mut stream = std::mem::take(&mut function.stream);
    context.wrap.list_frameless_blocks(function);
    let loop_tops = loop_tops_to_align(function);
    let is_thumb1 = function.attributes.target.is_thumb1();
    if is_thumb1 && function.attributes.optimizes() {
        thumb1_stream::find_live_flags(&mut context.thumb1, function);
    }
    for at in 0..function.order.len() {
        let block = function.order[at];
        if loop_tops.binary_search(&block).is_ok() {
            let align = function.attributes.loop_align.bytes();
            stream.push(Inst::new(Op::Unbroken, [], Detail::Number(1)));
            stream.push(Inst::new(Op::Align, [], Detail::Number(align)));
        }
        let start = stream.len();
        stream.push(Inst::new(Op::Label, [], Detail::Label(Label(block.0))));
        let mut rest = function.blocks[block].insts.range();
        loop {
            let insts = &function.insts[Run::new(rest.clone())];
            let is_pseudo =
                |inst: &Inst| matches!(inst.detail, Detail::Site(_)) || inst.op == Op::Alloca;
            let count = insts.iter().position(is_pseudo).unwrap_or(insts.len());
            stream.extend_from_slice(&insts[..count]);
            let Some(inst) = rest.nth(count).map(|at| function.insts[at]) else { break };
            match (inst.op, inst.detail) {
                (Op::Asm, _) => stream.push(inst),
                (_, Detail::Site(site)) => {
                    expand_site(function, &context.frame, &inst, site, &mut stream)
                }
                (Op::Alloca, _) => {
                    let mut emitter = Emitter::like(&inst, &mut stream, function.attributes.target);
                    probe_stack(function, inst.regs[1], &mut emitter);
                    emitter.mark_last(inst.marks);
                }
                _ => stream.push(inst),
            }
        }
        let next = function.order.get(at + 1).copied().unwrap_or(Block::NONE);
        branch(
            &function.edges[function.blocks[block].edges],
            next,
            function.blocks[block].exit_loc,
            &mut stream,
        );
        if function.attributes.target.is_thumb() {
            mark_dead_flags(function, block, &mut stream[start..]);
        }
        if is_thumb1 {
            thumb1_stream::expand(&mut context.thumb1, function, &mut stream, start);
        } else if function.attributes.target.is_thumb() && function.attributes.optimizes() {
            shorten::join_it_blocks(&mut stream[start..]);
        }
    }
    function.stream = stream;
    let (trapping, target) = (function.attributes.trapping, function.attributes.target);
    if function.needs.traps && function.attributes.optimizes() && !target.is_thumb() {
        super::trap_chains::chain_traps(function);
    }
    if function.needs.traps || trapping.stack_limit.is_some() || trapping.lists_frames {
        super::traps::expand(&mut context.traps, function);
    }
}

/// The first block in the layout of each loop, sorted, if loops are to be aligned.
fn loop_tops_to_align(function: &Function) -> Vec<Block> {
    let attributes = &function.attributes;
    if attributes.loop_align == Align::BYTE
        || !attributes.optimizes()
        || attributes.goal != Goal::Speed
    {
        return Vec::new();
    }
    let mut is_met = vec![false; function.loops.len()];
    let mut tops = function.order.clone();
    tops.retain(|&block| {
        let in_loop = function.blocks[block].in_loop;
        in_loop != Loop::ROOT && !std::mem::replace(&mut is_met[in_loop.index()], true)
    });
    tops.sort_unstable();
    tops
}

fn expand_site(
    function: &mut Function,
    frame: &Frame,
    inst: &Inst,
    id: SiteId,
    stream: &mut Vec<Inst>,
) {
    let site = function.sites[id];
    let mut emitter = Emitter::like(inst, stream, function.attributes.target);
    if matches!(inst.op, Op::Return | Op::TailCall) {
        frame.epilogue(function, inst, &mut emitter);
    }
    match site.kind {
        SiteKind::Call { callee, pad } => {
            let landing = pad.map(|(edge, clauses)| {
                let pad = Label(function.edge(edge).to.0);
                Landing { start: function.new_label(), end: function.new_label(), pad, clauses }
            });
            landing.inspect(|landing| emitter.emit(Op::Label, [], Detail::Label(landing.start)));
            let (direct, indirect) =
                if inst.op == Op::Call { (Op::Bl, Op::Blx) } else { (Op::B, Op::Bx) };
            match callee {
                Callee::Symbol(symbol) => emitter.emit(direct, [], Detail::Reference(symbol)),
                Callee::NonSecure => security::call_non_secure(function, id, &mut emitter),
                Callee::Register => {
                    emitter.emit(
                        indirect,
                        [Reg::NONE, Reg::NONE, function.operands[site.operands][0].reg],
                        Detail::None,
                    );
                }
            }
            landing.inspect(|landing| emitter.emit(Op::Label, [], Detail::Label(landing.end)));
            function.landings.extend(landing);
        }
        SiteKind::Sealed { body, labels } => {
            let operands = &function.operands[site.operands];
            let first_label = function.label_count;
            function.label_count += labels;
            stream.extend(function.sealed[body].iter().map(|step| {
                let substitute = |reg: Reg| match reg
                    .as_var()
                    .and_then(|var| operands[var.index()].reg.as_physical())
                {
                    Some(operand) => operand.part(reg.part()).into(),
                    None => reg,
                };
                let detail = match step.detail {
                    Detail::Label(label) => Detail::Label(Label(first_label + label.0)),
                    detail => detail,
                };
                let cond = if step.cond == Cond::Always { inst.cond } else { step.cond };
                Inst { regs: step.regs.map(substitute), cond, detail, loc: inst.loc, ..*step }
            }));
        }
        _ => {}
    }
}

fn branch(edges: &[Edge], next: Block, loc: SourceLoc, stream: &mut Vec<Inst>) {
    let mut emit = |cond: Cond, to: Block| {
        stream.push(Inst { cond, loc, ..Inst::new(Op::B, [], Detail::Label(Label(to.0))) })
    };
    for (at, edge) in edges.iter().enumerate() {
        match (edge.taken, &edges[at + 1..]) {
            (Taken::ByInstruction, _) => {}
            (Taken::When(Cond::Always), _) if edge.to == next => {}
            (Taken::When(cond), [last])
                if edge.to == next || last.to != next && last.frequency > edge.frequency =>
            {
                emit(cond.inverse(), last.to);
                if edge.to != next {
                    emit(Cond::Always, edge.to);
                }
                return;
            }
            (Taken::When(cond), _) => emit(cond, edge.to),
        }
    }
}

fn mark_dead_flags(function: &Function, block: Block, insts: &mut [Inst]) {
    let edges = &function.edges[function.blocks[block].edges];
    let mut is_live = edges.iter().any(|edge| !(function.live_in[edge.to] & FLAGS).is_empty());
    for inst in insts.iter_mut().rev() {
        inst.marks |= Marks::FLAGS_DEAD.when(!is_live);
        let is_overwritten = inst.writes_flags() || matches!(inst.op, Op::Bl | Op::Blx);
        is_live = is_live && !is_overwritten || inst.reads_flags();
    }
}
