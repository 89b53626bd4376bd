//! Which physical registers, and whether the flags, are live.

use crate::machine::{Block, Cond, Detail, Effects, Function, Inst, PReg, RegSet, Role, Taken};
use crate::table::Table;

/// The flags take the bit of `pc`, which is never live.
pub const FLAGS: RegSet = PReg::PC.units();

/// What an instruction reads and writes. What it writes only sometimes, it also reads.
#[derive(Clone, Copy, Default)]
pub struct Touch {
    pub reads: RegSet,
    pub writes: RegSet,
}

impl Touch {
    #[inline(always)]
    pub fn of(inst: &Inst, function: &Function) -> Self {
        let Some(defines) = inst.plain_shape().filter(|_| {
            !matches!(inst.detail, Detail::CoreList { .. } | Detail::DoubleList { .. })
        }) else {
            return Self::of_any(inst, function);
        };
        let [first, second, third] = [0, 1, 2].map(|place| inst.regs[place].units());
        let (read, writes) = if defines { (RegSet::EMPTY, first) } else { (first, RegSet::EMPTY) };
        Self { reads: read | second | third, writes }.with_flags(inst)
    }

    #[inline(always)]
    fn with_flags(mut self, inst: &Inst) -> Self {
        self.reads.core = self.reads.core & !FLAGS.core | u16::from(inst.reads_flags()) << 15;
        self.writes.core = self.writes.core & !FLAGS.core | u16::from(inst.writes_flags()) << 15;
        self
    }

    fn of_any(inst: &Inst, function: &Function) -> Self {
        let mut touch = Self::default();
        if !matches!(inst.detail, Detail::Site(_)) {
            inst.regs
                .into_iter()
                .zip(inst.roles())
                .for_each(|(reg, role)| touch.add(reg.units(), role));
        }
        let list_role = || match inst.op.effects().has(Effects::LOADS) {
            true if inst.cond == Cond::Always => Role::Def,
            true => Role::Modify,
            false => Role::Use,
        };
        match inst.detail {
            Detail::Site(site) => touch.add_site(inst, site, function),
            Detail::CoreList { regs, .. } => touch.add(RegSet::core(regs), list_role()),
            Detail::DoubleList { first, count, .. } => {
                let vfp = u64::MAX >> (64 - 2 * u32::from(count)) << (2 * first);
                touch.add(RegSet { core: 0, vfp }, list_role());
            }
            Detail::Table(_) if function.attributes.target.is_thumb() => {
                touch.writes |= PReg::IP.units()
            }
            _ => {}
        }
        touch.with_flags(inst)
    }

    fn add_site(&mut self, inst: &Inst, site: crate::machine::SiteId, function: &Function) {
        let site = &function.sites[site];
        self.reads |= PReg::SP.units();
        self.writes |= site.clobbers;
        for operand in &function.operands[site.operands] {
            self.add(operand.reg.units(), operand.role);
        }
        if inst.cond != Cond::Always {
            self.reads |= self.writes;
        }
    }

    #[inline]
    fn add(&mut self, regs: RegSet, role: Role) {
        if role != Role::Use {
            self.writes |= regs;
        }
        if matches!(role, Role::Use | Role::Modify) {
            self.reads |= regs;
        }
    }

    #[inline]
    pub fn all(self) -> RegSet {
        self.reads | self.writes
    }

    /// What is live before the instruction, given what is live after it.
    #[inline]
    pub fn before(self, live: RegSet) -> RegSet {
        live & !self.writes | self.reads
    }

    /// Whether the two instructions give the same registers in either order.
    #[inline]
    pub fn commutes_with(self, other: Self) -> bool {
        (self.writes & other.all() | self.reads & other.writes).is_empty()
    }
}

/// Whether an instruction only computes its results, perhaps from memory that may be read freely.
#[inline]
pub fn is_movable(inst: &Inst) -> bool {
    !inst.op.effects().has_any(Effects::ORDERED | Effects::STORES) && !is_volatile(inst)
}

#[inline]
pub fn is_volatile(inst: &Inst) -> bool {
    matches!(
        inst.detail,
        Detail::Offset { volatile: true, .. }
            | Detail::Indexed { volatile: true, .. }
            | Detail::Structure { volatile: true, .. }
    )
}

/// What is live at the end of a block, before its branches.
pub fn live_out(function: &Function, block: Block) -> RegSet {
    function.edges[function.blocks[block].edges].iter().fold(RegSet::EMPTY, |live, edge| {
        let is_conditional = matches!(edge.taken, Taken::When(cond) if cond != Cond::Always);
        live | function.live_in[edge.to] | if is_conditional { FLAGS } else { RegSet::EMPTY }
    })
}

#[derive(Default)]
pub struct Liveness {
    /// For each instruction, in the order of the blocks.
    pub touches: Vec<Touch>,
    summaries: Table<Block, Touch>,
}

impl Liveness {
    /// Backward sweeps that may be needed: one for each level of loops, and two more.
    const ROUNDS: usize = 12;

    /// Brings `Function::live_in` up to date.
    pub fn compute(&mut self, function: &mut Function) {
        self.summaries.reset(function.blocks.len(), Touch::default());
        function.live_in.reset(function.blocks.len(), RegSet::EMPTY);
        self.touches.clear();
        for &block in &function.order {
            let summary = &mut self.summaries[block];
            for inst in &function.insts[function.blocks[block].insts] {
                let touch = Touch::of(inst, function);
                summary.reads |= touch.reads & !summary.writes;
                summary.writes |= touch.writes;
                self.touches.push(touch);
            }
        }
        if !(0..Self::ROUNDS).any(|_| !self.sweep(function)) {
            // Whatever has not been overwritten then counts as live, which is safe.
            for &block in &function.order {
                function.live_in[block] = self.summaries[block].before(!RegSet::EMPTY);
            }
        }
    }

    /// Returns whether anything changed.
    fn sweep(&self, function: &mut Function) -> bool {
        let mut changed = false;
        for at in (1..function.order.len()).rev() {
            let block = function.order[at];
            let live = self.summaries[block].before(live_out(function, block));
            changed |= live != std::mem::replace(&mut function.live_in[block], live);
        }
        changed
    }
}
