//! Checks that a function keeps the ir's rules.
//!
//! Whoever builds a function checks types as it goes, so only [`DominanceCheck`] runs on all input.
//! [`verify`] checks everything, and so catches a pass that breaks a rule. Both look only at the
//! blocks that can be reached.

use super::{
    Block, CastOp, Cfg, Function, Inst, Intrinsic, Shape, TernaryOp, Type, UnaryOp, Value,
};
use crate::error::{Error, Result};
use crate::table::{Id, Run, Table};

/// Checks that each value's definition dominates its uses.
#[derive(Default)]
pub struct DominanceCheck {
    /// The block of each instruction that has been passed.
    homes: Table<Value, Block>,
}

impl DominanceCheck {
    /// For a function as its producer left it, where an `Invoke` directly follows its call.
    pub fn run(&mut self, function: &Function, cfg: &Cfg) -> Result<()> {
        self.check(function, cfg, function.attributes.personality.is_some())
    }

    fn check(&mut self, function: &Function, cfg: &Cfg, follows_invokes: bool) -> Result<()> {
        self.homes.clear();
        let homes = function
            .insts
            .iter()
            .map(|inst| if inst.is_everywhere() { Block::ENTRY } else { Block::NONE });
        self.homes.extend(homes);
        let mut has_phis = false;
        // A block comes after its dominators, so only a phi may use what has no home yet.
        for &block in cfg.order.iter() {
            for &value in function.body(block) {
                if let Inst::Phi(_) = function[value] {
                    has_phis = true;
                } else {
                    let mut unreached = Value::NONE;
                    function.for_each_operand(
                        value,
                        #[inline(always)]
                        |operand| {
                            let home = self.homes[operand];
                            let is_close = (home == block) | (home == Block::ENTRY);
                            if !is_close && !self.reaches(operand, block, function, cfg) {
                                unreached = operand;
                            }
                        },
                    );
                    if unreached != Value::NONE {
                        return Err(undominated(function, block, value, unreached));
                    }
                }
                self.homes[value] = block;
            }
            if follows_invokes && let Some((call, normal)) = invoked_result(function, block) {
                // The result exists only beyond the normal edge.
                let comes_later = |&from: &Block| {
                    from == block || !cfg.is_reachable(from) || cfg.dominates(normal, from)
                };
                let is_only_way_in = cfg.predecessors(normal).iter().all(comes_later);
                self.homes[call] = if is_only_way_in { normal } else { Block::NONE };
            }
        }
        if has_phis { self.check_phis(function, cfg) } else { Ok(()) }
    }

    fn check_phis(&self, function: &Function, cfg: &Cfg) -> Result<()> {
        for &block in cfg.order.iter() {
            for (phi, incoming) in function.phis(block) {
                for entry in &function.incoming[incoming] {
                    if cfg.is_reachable(entry.from)
                        && !self.reaches(entry.value, entry.from, function, cfg)
                        && !is_made_on_edge(function, entry.value, entry.from, block)
                    {
                        return Err(undominated(function, block, phi, entry.value));
                    }
                }
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn reaches(&self, value: Value, block: Block, function: &Function, cfg: &Cfg) -> bool {
        let home = match (self.homes[value], &function[value]) {
            (Block::NONE, Inst::Extra { of }) => self.homes[*of],
            (Block::NONE, inst) => return inst.is_floating(),
            (home, _) => home,
        };
        home != Block::NONE && cfg.dominates(home, block)
    }
}

/// The call that `block` ends by invoking, if it has a result, and where it returns to.
fn invoked_result(function: &Function, block: Block) -> Option<(Value, Block)> {
    let &[.., call, last] = function.body(block) else { return None };
    let Inst::Invoke { normal, .. } = function[last] else { return None };
    (function.ty(call) != Type::VOID).then_some((call, normal))
}

/// Whether `value` is a result of the call that returns along this edge.
#[cold]
fn is_made_on_edge(function: &Function, value: Value, from: Block, to: Block) -> bool {
    let call = if let Inst::Extra { of } = function[value] { of } else { value };
    invoked_result(function, from) == Some((call, to))
}

#[cold]
fn undominated(function: &Function, block: Block, user: Value, operand: Value) -> Error {
    let user = function.show(user);
    Error::invalid(format!(
        "the definition of {operand:?} does not dominate its use in {block:?}: `{user}`"
    ))
}

/// The broken rule, if any.
type Verdict = std::result::Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(rule) }
}

/// Checks every rule of the ir. `cfg` must be current.
pub fn verify(function: &Function, cfg: &Cfg) -> Result<()> {
    let mut verifier = Verifier {
        function,
        cfg,
        scheduled: vec![false; function.insts.len()],
        last_phi: vec![Value::NONE; function.blocks.len()],
    };
    verifier.header().map_err(Error::invalid)?;
    for &block in cfg.order.iter() {
        let body = function.body(block);
        for (at, &value) in body.iter().enumerate() {
            let verdict = verifier.placement(block, at).and_then(|()| verifier.types(value));
            verdict.map_err(|rule| {
                Error::invalid(format!("{rule}: `{}` in {block:?}", function.show(value)))
            })?;
        }
    }
    DominanceCheck::default().check(function, cfg, false)
}

struct Verifier<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    scheduled: Vec<bool>,
    /// The last phi that had an entry for each block.
    last_phi: Vec<Value>,
}

impl Verifier<'_> {
    fn part_count(&self, shapes: Run<Shape>) -> usize {
        self.function.shapes[shapes].iter().map(|shape| shape.parts as usize).sum()
    }

    fn header(&self) -> Verdict {
        let Function { signature, params, results, .. } = self.function;
        let numbered = |(n, &param)| self.function[param] == Inst::Param(n as u32);
        require(params.iter().enumerate().all(numbered), "the parameters are out of order")?;
        require(
            self.part_count(signature.params) == params.len()
                && signature.result.parts as usize == results.len(),
            "the signature does not cover the parameters and results",
        )?;
        let labels = &self.function.labels;
        require(labels.is_sorted_by_key(|label| label.1), "the labels are out of order")?;
        require(self.cfg.predecessors(Block::ENTRY).is_empty(), "an edge leads to the entry block")
    }

    fn placement(&mut self, block: Block, at: usize) -> Verdict {
        let function = self.function;
        let body = function.body(block);
        let (value, inst) = (body[at], function[body[at]]);
        let follows_phis = at == 0 || matches!(function[body[at - 1]], Inst::Phi(_));
        require(!inst.is_floating(), "a floating value is in a block")?;
        let again = std::mem::replace(&mut self.scheduled[value.index()], true);
        require(!again, "an instruction is scheduled twice")?;
        let is_last = at + 1 == body.len();
        require(inst.is_terminator() == is_last, "a block must end with its only terminator")?;
        let mut sound = true;
        function.for_each_operand(value, |operand| {
            sound &= operand.index() < function.insts.len()
                && function.ty(operand) != Type::VOID
                && !matches!(function[operand], Inst::Alias(_));
        });
        require(sound, "an operand is missing, replaced or of no type")?;
        match inst {
            Inst::Phi(incoming) => {
                require(follows_phis, "phis must come first")?;
                for entry in &function.incoming[incoming] {
                    let last = self.last_phi.get_mut(entry.from.index());
                    let last = last.ok_or("a phi names a block that does not exist")?;
                    require(std::mem::replace(last, value) != value, "a phi names a block twice")?;
                }
                let predecessors = self.cfg.predecessors(block);
                let covered = predecessors.iter().all(|from| self.last_phi[from.index()] == value);
                require(covered, "a phi lacks an entry for a predecessor")
            }
            Inst::LandingPad(_) => require(follows_phis, "a landing pad must follow the phis"),
            Inst::Invoke { pad, .. } => {
                let lands = |&value: &Value| matches!(function[value], Inst::LandingPad(_));
                let first = function.body(pad).get(function.phis(pad).count());
                require(first.is_some_and(lands), "a call must unwind to a landing pad")
            }
            _ => Ok(()),
        }
    }

    fn types(&self, value: Value) -> Verdict {
        let function = self.function;
        let of = |value| function.ty(value);
        let ty = of(value);
        let all = |ty: Type, values: &[Value]| values.iter().all(|&value| of(value) == ty);
        let flagged = || function.result_count(value) == 2 && of(value.nth(1)).lane() == Type::I1;
        let sound = match function[value] {
            Inst::Phi(incoming) => function.incoming[incoming].iter().all(|e| of(e.value) == ty),
            Inst::Unary { op: UnaryOp::Freeze, a, .. } => of(a) == ty,
            Inst::Unary { op, a, .. } => {
                of(a) == ty && ty.lane().is_float() == (op as u8 >= UnaryOp::FNeg as u8)
            }
            Inst::Binary { op, a, b, .. } => {
                all(ty, &[a, b]) && ty.lane().is_float() == op.is_float()
            }
            Inst::Ternary { op, a, b, c, .. } => {
                let on_floats = matches!(op, TernaryOp::Fma | TernaryOp::MulAdd);
                all(ty, &[a, b, c]) && ty.lane().is_float() == on_floats
            }
            Inst::Overflow { a, b, .. } => all(ty, &[a, b]) && ty.lane().is_int() && flagged(),
            Inst::Cast { op, a, .. } => op.converts(of(a), ty),
            Inst::Compare { a, b, .. } => {
                of(a) == of(b) && of(a).lane().is_int() && ty == of(a).with_lane(Type::I1)
            }
            Inst::FloatCompare { a, b, .. } => {
                of(a) == of(b) && of(a).lane().is_float() && ty == of(a).with_lane(Type::I1)
            }
            Inst::Select { cond, yes, no, .. } => {
                all(ty, &[yes, no]) && [Type::I1, ty.with_lane(Type::I1)].contains(&of(cond))
            }
            Inst::ExtractLane { vector, lane } => {
                of(vector).is_vector() && of(vector).lane() == ty && of(lane).is_int()
            }
            Inst::InsertLane { vector, element, lane } => {
                ty.is_vector() && of(vector) == ty && of(element) == ty.lane() && of(lane).is_int()
            }
            Inst::Shuffle { a, b, mask } => {
                of(a) == of(b)
                    && of(a).is_vector()
                    && of(a).lane() == ty.lane()
                    && of(mask) == ty.with_lane(Type::I32)
                    && function[mask].is_constant()
            }
            Inst::Neon { .. } => ty.is_vector() && matches!(ty.bits(), 64 | 128),
            Inst::ThreadLocal(_) => ty == Type::PTR,
            Inst::Load { address, .. } => of(address) == Type::PTR && ty != Type::VOID,
            Inst::Store { address, .. } | Inst::IndirectJump { address, .. } => {
                of(address) == Type::PTR
            }
            Inst::CopyMemory { to, from, len, .. } => all(Type::I32, &[to, from, len]),
            Inst::FillMemory { to, byte, len, .. } => {
                all(Type::I32, &[to, len]) && of(byte) == Type::I8
            }
            Inst::Atomic { address, value, .. } => of(address) == Type::PTR && of(value) == ty,
            Inst::CompareExchange { address, expected, new, .. } => {
                of(address) == Type::PTR && all(ty, &[expected, new]) && flagged()
            }
            Inst::Alloca { size, .. } => ty == Type::PTR && of(size) == Type::I32,
            Inst::Lifetime { slot, .. } => slot.index() < function.slots.len(),
            Inst::Intrinsic { op: Intrinsic::Reduce(_), args } => {
                function.lists[args].last().is_some_and(|&vector| of(vector).lane() == ty)
            }
            Inst::Call { call, args } => {
                let signature = function.calls[call].signature;
                args.len() == 1 + self.part_count(signature.params)
                    && of(function.lists[args][0]) == Type::PTR
                    && function.result_count(value) == signature.result.parts as usize
            }
            Inst::LandingPad(_) => function.result_count(value) == 2,
            Inst::Branch { cond, .. } => of(cond) == Type::I1,
            Inst::Switch { value, cases } => {
                let [default, others @ ..] = &function.cases[cases] else {
                    return Err("a switch lacks its default");
                };
                let fits = |key: Value| {
                    key != Value::NONE && of(key) == of(value) && function[key].is_constant()
                };
                of(value).is_int()
                    && default.key == Value::NONE
                    && others.iter().all(|case| fits(case.key))
            }
            Inst::Return(values) => {
                function.lists[values].iter().map(|&v| of(v)).eq(function.results.iter().copied())
            }
            _ => true,
        };
        require(sound, "the types do not fit the operation")
    }
}

impl CastOp {
    /// Whether this cast can go between these types.
    #[inline]
    pub fn converts(self, from: Type, to: Type) -> bool {
        use CastOp::*;
        let (a, b) = (from.lane(), to.lane());
        let lanes_fit = match self {
            Bits => return from.bits() == to.bits(),
            Trunc => a.is_int() && b.is_int() && a.bits() > b.bits(),
            ZExt | SExt => a.is_int() && b.is_int() && a.bits() < b.bits(),
            FloatTrunc => a.is_float() && b.is_float() && a.bits() > b.bits(),
            FloatExt => a.is_float() && b.is_float() && a.bits() < b.bits(),
            SignedToFloat | UnsignedToFloat => a.is_int() && b.is_float(),
            _ => a.is_float() && b.is_int(),
        };
        lanes_fit && from.with_lane(b) == to
    }
}
