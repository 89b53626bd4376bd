//! Which physical registers, and whether the flags, are live.

use crate::machine::{Block, Cond, Detail, Effects, Function, Inst, Op, PReg, RegSet, Role, Taken};
use crate::table::{Run, Table};

/// The flags take the bit of `pc`, which is never live.
pub const FLAGS: RegSet = PReg::PC.units();

/// What an instruction reads and writes. What it writes only sometimes, it also reads.
#[derive(Clone, Copy, Default)]
pub struct UseDef {
    pub reads: RegSet,
    pub writes: RegSet,
}

impl UseDef {
    #[inline(always)]
    pub fn of(inst: &Inst, function: &Function) -> Self {
        let Some(defines) = inst.plain_shape() else {
            return Self::of_any(inst, function).with_flags(inst);
        };
        let [first, second, third] = [0, 1, 2].map(|place| inst.regs[place].units());
        let writes = first.when(defines);
        Self { reads: first & !writes | second | third, writes }.with_flags(inst)
    }

    #[inline(always)]
    fn with_flags(mut self, inst: &Inst) -> Self {
        self.reads = self.reads & !FLAGS | FLAGS.when(inst.reads_flags());
        self.writes = self.writes & !FLAGS | FLAGS.when(inst.writes_flags());
        self
    }

    fn of_any(inst: &Inst, function: &Function) -> Self {
        let mut use_def = Self::default();
        if !matches!(inst.detail, Detail::Site(_)) {
            inst.regs
                .into_iter()
                .zip(inst.roles())
                .for_each(|(reg, role)| use_def.add(reg.units(), role));
        }
        let list_role = || match inst.op.effects().has(Effects::LOADS) {
            true if inst.cond == Cond::Always => Role::Def,
            true => Role::Modify,
            false => Role::Use,
        };
        match inst.detail {
            Detail::Site(site) => use_def.add_site(inst, site, function),
            Detail::CoreList { regs, .. } => use_def.add(RegSet::core(regs), list_role()),
            Detail::DoubleList { first, count, .. } => {
                let words = u64::MAX >> (64 - 2 * u32::from(count)) << (2 * first);
                use_def.add(RegSet::vfp(words), list_role());
            }
            Detail::Table(_) => use_def.writes |= function.jump_table_clobbers(),
            _ => {}
        }
        use_def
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
        live | function.live_in[edge.to] | FLAGS.when(is_conditional)
    })
}

/// After allocation a `Receive` only says that its registers are live.
pub fn drop_receives(function: &mut Function) {
    for &block in &function.order {
        let mut insts = function.blocks[block].insts.range();
        if let Some(first) =
            insts.next().map(|at| &function.insts[at]).filter(|first| first.op == Op::Receive)
        {
            let received = UseDef::of(first, function).writes;
            function.live_in[block] |= received;
            function.blocks[block].insts = Run::new(insts);
        }
    }
}

#[derive(Default)]
pub struct Liveness {
    /// For each instruction, in the order of the blocks.
    pub use_defs: Vec<UseDef>,
    summaries: Table<Block, Summary>,
}

#[derive(Clone, Copy, Default)]
struct Summary {
    use_def: UseDef,
    is_listed: bool,
    /// An edge leads to it from a block that is no earlier, which a sweep meets first.
    closes_cycle: bool,
}

impl Liveness {
    /// Backward sweeps that may be needed: one for each level of loops, and two more.
    const ROUNDS: usize = 12;

    /// Brings `Function::live_in` up to date.
    pub fn compute(&mut self, function: &mut Function) {
        self.summaries.reset(function.blocks.len(), Summary::default());
        function.live_in.reset(function.blocks.len(), RegSet::EMPTY);
        self.use_defs.clear();
        for &block in &function.order {
            let mut summary = UseDef::default();
            for inst in &function.insts[function.blocks[block].insts] {
                let use_def = UseDef::of(inst, function);
                summary.reads |= use_def.reads & !summary.writes;
                summary.writes |= use_def.writes;
                self.use_defs.push(use_def);
            }
            self.summaries[block] =
                Summary { use_def: summary, is_listed: true, closes_cycle: false };
            for edge in &function.edges[function.blocks[block].edges] {
                let target = &mut self.summaries[edge.to];
                target.closes_cycle = target.is_listed;
            }
        }
        if !(0..Self::ROUNDS).any(|_| !self.sweep(function)) {
            // Whatever has not been overwritten then counts as live, which is safe.
            for &block in &function.order {
                function.live_in[block] = self.summaries[block].use_def.before(!RegSet::EMPTY);
            }
        }
    }

    /// Returns whether another is needed.
    fn sweep(&self, function: &mut Function) -> bool {
        let mut changed = false;
        for at in (1..function.order.len()).rev() {
            let block = function.order[at];
            let live = self.summaries[block].use_def.before(live_out(function, block));
            let old = std::mem::replace(&mut function.live_in[block], live);
            changed |= !(live & !old).is_empty() & self.summaries[block].closes_cycle;
        }
        changed
    }
}
