//! A home register for each piece of each variable.
//!
//! Pieces choose in order of density: the accesses that a register saves, for each instruction
//! executed while it is held. So temporaries go first, and pack into the scratch registers. A piece
//! that finds no register free shares the one whose other users are coldest, if that beats memory.

use std::cmp::Reverse;

use super::liveness::Liveness;
use super::occupancy::Occupancy;
use super::pieces::{Affinity, Home, Piece, Pieces};
use super::positions::{Interval, Positions};
use super::preference::Preference;
use crate::ir::{Goal, Loop};
use crate::machine::{Detail, Function, Op, PReg, RecipeId, RegKind, RegSet, Role, Var};
use crate::table::Table;

/// What it costs to save and restore one more register, in accesses for each call. They are part
/// of a `push` and a `pop`, and so cheaper than a spill.
const SAVING_COST: f32 = 0.5;

/// The longest life, in positions, that is looked through on behalf of another.
const NEARBY: usize = 64;
const LONG: usize = 400;

#[derive(Default)]
pub struct Plan {
    pub exists: bool,
    /// The registers that are promised to a variable, or that an instruction overwrites.
    pub taken: Occupancy,
    /// The registers that a variable hopes for, which others avoid if they can.
    wanted: Occupancy,
    pieces: Pieces,
    /// The register that each variable was first given.
    favourites: Table<Var, Option<PReg>>,
    queue: Vec<(Reverse<u32>, u32)>,
    /// The block of each pair of positions, by rank.
    ranks: Vec<u32>,
    /// Each block's frequency, and the instructions estimated to run in the blocks before it.
    clock: Vec<(f32, f64)>,
    /// The variables with a home at the top of each loop, ordered by loop.
    residents: Vec<(Loop, Var)>,
}

impl Plan {
    pub fn clear(&mut self) {
        self.exists = false;
    }

    #[inline]
    pub fn home(&self, var: Var, in_loop: Loop) -> Option<Home> {
        if !self.exists {
            return None;
        }
        self.pieces.all[self.pieces.find(var, in_loop)?].home
    }

    /// The variables that have a home in a loop and live beyond it.
    pub fn residents(&self, in_loop: Loop) -> impl Iterator<Item = Var> {
        let first = self.residents.partition_point(|resident| resident.0 < in_loop);
        self.residents[first..]
            .iter()
            .take_while(move |resident| resident.0 == in_loop)
            .map(|resident| resident.1)
    }

    pub fn make(
        &mut self,
        function: &Function,
        positions: &Positions,
        liveness: &mut Liveness,
        preference: &mut Preference,
    ) {
        self.exists = self.pieces.cut(function, positions, liveness);
        if !self.exists {
            return;
        }
        self.mark_constraints(function, positions, liveness);
        self.rank_pieces(positions);
        self.favourites.reset(function.vars.len(), None);
        self.residents.clear();
        for seniority in 0..self.queue.len() {
            let at = self.queue[seniority].1 as usize;
            let piece = self.pieces.all[at];
            let Some((reg, is_whole)) =
                self.choose(function, positions, liveness, preference, &piece)
            else {
                continue;
            };
            self.pieces.all[at].home = Some(Home { reg, seniority: seniority as u32, is_whole });
            self.taken.add(&self.pieces.spans[piece.spans], reg.units());
            preference.gratis |= reg.units();
            let has_recipe = function.vars[piece.var].recipe != RecipeId::NONE;
            let has_more_pieces = self.pieces.of_var[piece.var].len() > 1;
            if self.favourites[piece.var].is_none() {
                self.favourites[piece.var] = Some(reg);
                if has_more_pieces && !has_recipe {
                    self.wanted.add(liveness.intervals(piece.var), reg.units());
                }
            }
            if piece.in_loop != Loop::ROOT && (has_more_pieces || has_recipe) {
                self.residents.push((piece.in_loop, piece.var));
            }
        }
        self.residents.sort_unstable();
    }

    fn mark_constraints(
        &mut self,
        function: &Function,
        positions: &Positions,
        liveness: &Liveness,
    ) {
        let with_vfp = function.vars.iter().any(|var| var.class.kind() != RegKind::Core);
        self.taken.reset(positions.len(), with_vfp);
        self.wanted.reset(positions.len(), with_vfp);
        self.ranks.clear();
        self.clock.clear();
        let mut elapsed = 0.0;
        for (rank, &block) in function.order.iter().enumerate() {
            let (block, span) = (&function.blocks[block], positions.span(rank));
            self.ranks.resize(span.end as usize / 2, rank as u32);
            self.clock.push((block.frequency, elapsed));
            elapsed += f64::from(block.frequency) * span.range().len() as f64;
            for (inst, at) in function.insts[block.insts].iter().zip((span.start..).step_by(2)) {
                if let Detail::Site(site) = inst.detail {
                    let site = &function.sites[site];
                    let results = function.operands[site.operands].iter().filter(|operand| {
                        operand.role != Role::Use && operand.role != Role::Modify
                    });
                    let written = results
                        .filter_map(|operand| operand.fixed)
                        .fold(site.clobbers, |all, reg| all | reg.units());
                    self.taken.add(&[Interval { start: at + 1, end: at + 2 }], written);
                } else if inst.op == Op::JumpTable && function.attributes.target.is_thumb() {
                    self.taken.add(&[Interval { start: at + 1, end: at + 2 }], PReg::IP.units());
                }
            }
        }
        for var in function.vars.ids() {
            let life = &liveness.lives[var];
            let Some(hint) = life
                .hint
                .filter(|_| !life.hull.is_empty() && function.vars[var].recipe == RecipeId::NONE)
            else {
                continue;
            };
            if !self.taken.union(liveness.intervals(var), hint.kind()).overlaps(hint) {
                self.wanted.add(liveness.intervals(var), hint.units());
            }
        }
    }

    fn rank_pieces(&mut self, positions: &Positions) {
        self.queue.clear();
        let time = |position: u32, rank: usize| {
            let (frequency, before) = self.clock[rank];
            before + f64::from(frequency) * f64::from(position - positions.span(rank).start)
        };
        for at in 0..self.pieces.all.len() {
            let piece = self.pieces.all[at];
            let spans = &self.pieces.spans[piece.spans];
            let mut held = 0.0;
            for span in spans {
                let (first, last) =
                    (self.ranks[span.start as usize / 2], self.ranks[(span.end as usize - 1) / 2]);
                held += time(span.end, last as usize) - time(span.start, first as usize);
            }
            let mut benefit = piece.benefit;
            if self.pieces.of_var[piece.var].len() > 1 {
                benefit += self.border_frequency(&piece);
                self.pieces.all[at].benefit = benefit;
            }
            let density = benefit / (held as f32).max(f32::MIN_POSITIVE);
            self.queue.push((Reverse(density.to_bits()), at as u32));
        }
        self.queue.sort_unstable();
    }

    /// How often the variable passes into this piece from another.
    fn border_frequency(&self, piece: &Piece) -> f32 {
        if piece.in_loop != Loop::ROOT {
            return self.pieces.loops[piece.in_loop].entries;
        }
        let first = self.pieces.spans[piece.spans].first();
        first.map_or(0.0, |span| self.clock[self.ranks[span.start as usize / 2] as usize].0)
    }

    /// Returns a register, and whether the piece has it to itself.
    fn choose(
        &self,
        function: &Function,
        positions: &Positions,
        liveness: &Liveness,
        preference: &Preference,
        piece: &Piece,
    ) -> Option<(PReg, bool)> {
        let data = function.vars[piece.var];
        let (kind, allowed) = (data.class.kind(), preference.allowed(data.class));
        let spans = &self.pieces.spans[piece.spans];
        let free = allowed & !self.taken.union(spans, kind);
        let life = &liveness.lives[piece.var];
        let favourite = self.favourites[piece.var];
        let is_free = |reg: &PReg| reg.kind() == kind && free.contains(*reg);
        if let Some(reg) = favourite.filter(is_free) {
            return Some((reg, true));
        }

        // The first piece of a variable chooses for the others too, if it can.
        let is_first_of_several = favourite.is_none()
            && data.recipe == RecipeId::NONE
            && self.pieces.of_var[piece.var].len() > 1;
        let whole_life = if is_first_of_several { liveness.intervals(piece.var) } else { spans };
        let lasting =
            if is_first_of_several { free & !self.taken.union(whole_life, kind) } else { free };
        let partner = (life.partner != Var::NONE).then(|| self.favourites[life.partner]).flatten();
        if let Some(reg) = [life.hint, partner]
            .into_iter()
            .flatten()
            .find(|reg| is_free(reg) && lasting.contains(*reg))
        {
            return Some((reg, true));
        }
        let unwanted = lasting & !self.wanted.union(whole_life, kind);
        let apt = unwanted & preference.gratis & self.apt_registers(liveness, piece.var, kind);
        let tiers = [
            apt,
            unwanted & preference.gratis,
            lasting & preference.gratis,
            unwanted,
            lasting,
            free,
        ];
        let alone = tiers.into_iter().find_map(|tier| preference.pick(tier, kind));

        let saving = if function.attributes.goal == Goal::Speed { SAVING_COST } else { 0.0 };
        let price = |reg: PReg| {
            let moved = favourite.is_some_and(|favourite| favourite != reg);
            let opened =
                if preference.gratis.contains(reg) { 0.0 } else { saving * kind.units() as f32 };
            opened + if moved { 0.9 * self.border_frequency(piece) } else { 0.0 }
        };
        let mut best =
            alone.map(|reg| (price(reg), reg, true)).filter(|choice| choice.0 < piece.benefit);
        // Over a long life, sharing costs more than to save one more register.
        let is_long = || spans.iter().map(|span| span.range().len()).sum::<usize>() > LONG;
        if best.is_none_or(|choice| choice.0 > saving || choice.0 > 0.0 && !is_long()) {
            let conflicts = self.conflict_frequencies(positions, spans, kind);
            for reg in (allowed & !free).members(kind).chain(favourite) {
                let first = reg.first_unit() as usize;
                let worst = conflicts[first..first + kind.units() as usize]
                    .iter()
                    .copied()
                    .fold(0.0, f32::max);
                let cost = 1.5 * worst + price(reg);
                if cost < best.map_or(piece.benefit, |choice| choice.0) {
                    best = Some((cost, reg, false));
                }
            }
        }
        best.map(|(_, reg, is_whole)| (reg, is_whole))
    }

    /// The registers that would satisfy a variable's affinity.
    fn apt_registers(&self, liveness: &Liveness, var: Var, kind: RegKind) -> RegSet {
        // `r12` and `lr` have no partners.
        const EVEN: u16 = 0x0555;
        let open_to = |other: Var| match self.favourites[other] {
            Some(reg) => reg.units(),
            None if liveness.intervals(other).len() > 1
                || liveness.lives[other].hull.range().len() > NEARBY =>
            {
                RegSet::EMPTY
            }
            None => !self.taken.union(liveness.intervals(other), kind),
        };
        match self.pieces.affinities[var] {
            Affinity::None => RegSet::EMPTY,
            Affinity::Same(other) => self.favourites[other].map_or(RegSet::EMPTY, PReg::units),
            Affinity::Below(high) => RegSet::core(open_to(high).core >> 1 & EVEN),
            Affinity::Above(low) => RegSet::core((open_to(low).core & EVEN) << 1),
        }
    }

    /// For each unit, how often a block runs in which it is taken within `spans`.
    fn conflict_frequencies(
        &self,
        positions: &Positions,
        spans: &[Interval],
        kind: RegKind,
    ) -> [f32; 80] {
        let mut conflicts = [0.0; 80];
        for span in spans {
            for rank in
                self.ranks[span.start as usize / 2]..=self.ranks[(span.end as usize - 1) / 2]
            {
                let RegSet { core, vfp } =
                    self.taken.union(&[span.within(positions.span(rank as usize))], kind);
                let (mut units, base) =
                    if kind == RegKind::Core { (u64::from(core), 0) } else { (vfp, 16) };
                while units != 0 {
                    conflicts[base + units.trailing_zeros() as usize] +=
                        self.clock[rank as usize].0;
                    units &= units - 1;
                }
            }
        }
        conflicts
    }
}
