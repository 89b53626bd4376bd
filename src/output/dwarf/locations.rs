//! Where each variable of an optimised function is, over each range of its code.
//!
//! One walk of the stream follows two things: the bindings of the source position that each
//! instruction shows, and the [holdings](super::dataflow). A variable is looked at again only when
//! its binding changes, or a datum that it can depend on moves.

use super::dataflow::Analysis;
use super::expression::{Located, Locator};
use super::holdings::Holdings;
use crate::ir::{Binding, BindingCursor, DebugValues, DebugVariable, Meaning, SourceLoc};
use crate::llvm::debug::{Expression, FunctionInfo, Graph};
use crate::machine::tracking::{Computation, Datum, Tracking};
use crate::machine::{Cond, Function, Marks, Op};
use crate::table::{Groups, Id, Pool, Run, Table};

/// Steps of the cursor for each instruction and binding. Past that, the rest of the function has no locations.
const BUDGET: usize = 256;
/// An instruction that stands for more others than this shows no variable that has a binding.
const MAX_MERGED: usize = 8;

/// A location description that holds from one place up to another.
#[derive(Clone, Copy, Debug)]
pub struct Stay {
    pub start: u32,
    pub end: u32,
    pub bytes: Run<u8>,
}

/// The stays of each variable or piece, in order.
pub struct Stays {
    pub all: Groups<DebugVariable, Stay>,
    pub bytes: Pool<u8>,
}

/// The stays in the order in which they start.
#[derive(Default)]
struct Found {
    all: Vec<(DebugVariable, Stay)>,
    bytes: Pool<u8>,
}

struct Walker<'a> {
    function: &'a Function,
    tracking: &'a Tracking,
    debug: &'a DebugValues,
    /// For each of the function's declarations.
    expressions: Vec<Expression<'a>>,
    cursor: BindingCursor,
    holdings: Holdings,
    /// Each variable's last place in `stays`, while it lasts.
    open: Table<DebugVariable, Option<usize>>,
    stale: Stale,
    /// Those that differ between the source positions that the current instruction may stand for.
    ambiguous: Vec<DebugVariable>,
    /// The variables whose bindings differ at another of those positions, with what they mean there.
    rivals: Vec<(DebugVariable, Meaning)>,
    /// Nothing is known of the source position.
    is_lost: bool,
    /// The slots are not where their offsets say.
    is_frameless: bool,
    stays: Found,
}

/// The variables to look at again.
#[derive(Default)]
struct Stale {
    list: Vec<DebugVariable>,
    is_listed: Table<DebugVariable, bool>,
}

impl Stale {
    /// What to call for each datum that moves.
    #[inline]
    fn dependants_of(&mut self, dependants: &Groups<Datum, DebugVariable>) -> impl FnMut(Datum) {
        |datum| dependants[datum].iter().for_each(|&variable| self.add(variable))
    }

    #[inline]
    fn add(&mut self, variable: DebugVariable) {
        if !std::mem::replace(&mut self.is_listed[variable], true) {
            self.list.push(variable);
        }
    }
}

/// `places` has the place of each instruction of the stream, and then that of the end.
pub fn find_stays<'a>(
    (graph, info): (&'a Graph<'a>, &FunctionInfo),
    debug: &'a DebugValues,
    (function, tracking): (&'a Function, &'a Tracking),
    places: &[u32],
) -> Stays {
    let mut walker = Walker {
        function,
        tracking,
        debug,
        expressions: info
            .declarations
            .iter()
            .map(|it| Expression::of(graph.get(it.expression)))
            .collect(),
        cursor: BindingCursor::default(),
        holdings: Holdings::default(),
        open: Table::default(),
        stale: Stale::default(),
        ambiguous: Vec::new(),
        rivals: Vec::new(),
        is_lost: false,
        is_frameless: false,
        stays: Found::default(),
    };
    walker.add_slot_variables(places);
    if !debug.bindings.is_empty() {
        walker.prepare();
        walker.walk(places);
    }
    Stays { all: Groups::new(debug.variables.len(), &walker.stays.all), bytes: walker.stays.bytes }
}

impl Walker<'_> {
    fn add_slot_variables(&mut self, places: &[u32]) {
        for home in &self.debug.in_slots {
            let variable = self.debug.variables[home.variable];
            let located = Located {
                words: [&[Computation::SlotAddress(home.slot, home.offset)], &[]],
                width: 32,
                is_address: true,
                expression: self.expressions[variable.record as usize],
                piece: variable.piece,
            };
            let (start, out) = (self.stays.bytes.len(), &mut *self.stays.bytes);
            if (Locator { function: self.function, holdings: &self.holdings, out })
                .locate(&located)
                .is_some()
            {
                let stay = Stay {
                    start: places[0],
                    end: places[places.len() - 1],
                    bytes: self.stays.bytes.since(start),
                };
                self.stays.all.push((home.variable, stay));
            }
        }
    }

    /// The variables that each datum is bound to anywhere.
    fn dependants(&self) -> Groups<Datum, DebugVariable> {
        let (debug, tracking) = (self.debug, self.tracking);
        let mut dependants = Vec::with_capacity(debug.bindings.len());
        for (binding, description) in debug.bindings.iter().zip(tracking.descriptions.iter()) {
            for computation in
                description.words.iter().flat_map(|&word| &tracking.computations[word])
            {
                if let Computation::Datum(datum) = *computation {
                    dependants.push((datum, binding.variable));
                }
            }
        }
        dependants.sort_unstable_by_key(|it| u64::from(it.0.0) << 32 | u64::from(it.1.0));
        dependants.dedup();
        Groups::new(tracking.data_count as usize, &dependants)
    }

    fn prepare(&mut self) {
        let debug = self.debug;
        self.cursor.reset(debug);
        self.stays.all.reserve(debug.bindings.len());
        self.stays.bytes.reserve(2 * debug.bindings.len());
        self.open.reset(debug.variables.len(), None);
        self.stale.is_listed.reset(debug.variables.len(), false);
    }

    /// The position that each instruction shows, as the line table has it: one with none goes with
    /// the one before it, but at the start of a block with the one after.
    fn shown_locs(&self) -> Vec<SourceLoc> {
        let mut locs = Vec::with_capacity(self.function.stream.len());
        let (mut last, mut first_unknown) = (SourceLoc::NONE, 0);
        for (at, inst) in self.function.stream.iter().enumerate() {
            let is_located = self.tracking.untagged(inst.loc) != SourceLoc::NONE
                && !inst.marks.has(Marks::BUILDS_FRAME);
            if inst.op == Op::Label {
                if last != SourceLoc::NONE {
                    (last, first_unknown) = (SourceLoc::NONE, at);
                }
            } else if is_located {
                if std::mem::replace(&mut last, inst.loc) == SourceLoc::NONE {
                    locs[first_unknown..].fill(last);
                }
            } else if inst.op == Op::B && last == SourceLoc::NONE {
                first_unknown = at + 1;
            }
            locs.push(last);
        }
        locs
    }

    fn walk(&mut self, places: &[u32]) {
        let (function, analysis) = (self.function, Analysis::new(self.function, self.tracking));
        let mut merged = self.tracking.merged_tails.clone();
        merged.sort_unstable();
        merged.dedup();
        let budget = BUDGET * (function.stream.len() + self.debug.bindings.len());
        let (mut others, mut unconditional) = (Vec::new(), SourceLoc::NONE);
        let mut frameless = function.frameless.clone();
        frameless.sort_unstable();
        let (mut missing_steps, step_count) =
            (function.frame_steps.len(), function.frame_steps.len());
        let (dependants, mut previous) = (self.dependants(), Holdings::default());
        for (at, (inst, loc)) in function.stream.iter().zip(self.shown_locs()).enumerate() {
            if let (Op::Label, crate::machine::Detail::Label(label)) = (inst.op, inst.detail) {
                analysis.enter(
                    label,
                    [&mut self.holdings, &mut previous],
                    &mut self.stale.dependants_of(&dependants),
                );
                if label.index() < function.blocks.len() {
                    let is_bare = at == 0
                        || frameless.binary_search_by_key(&label.0, |block| block.0).is_ok();
                    missing_steps = if is_bare { step_count } else { 0 };
                }
                continue;
            }
            analysis.before(at, &mut self.holdings, &mut self.stale.dependants_of(&dependants));
            others.clear();
            if !merged.is_empty() {
                add_merged(&merged, loc, &mut others);
            }
            // What is predicated is reached on the path that skips it too.
            match inst.cond == Cond::Always || inst.op == Op::B {
                true => unconditional = loc,
                false => others.extend((unconditional != loc).then_some(unconditional)),
            }
            let is_lost = loc == SourceLoc::NONE
                || others.len() > MAX_MERGED
                || self.cursor.distance > budget;
            self.enter(loc, &others, is_lost, missing_steps > 0);
            self.refresh(places[at]);
            analysis.after(at, &mut self.holdings, &mut self.stale.dependants_of(&dependants));
            if inst.marks.has(Marks::BUILDS_FRAME) {
                missing_steps = missing_steps.saturating_sub(1);
            } else if inst.marks.has(Marks::UNDOES_FRAME) && inst.cond == Cond::Always {
                missing_steps = step_count;
            }
        }
        for &at in self.open.iter().flatten() {
            self.stays.all[at].1.end = places[places.len() - 1];
        }
    }

    fn binding_at(&self, loc: SourceLoc) -> Binding {
        self.debug.split_loc(self.tracking.untagged(loc)).1
    }

    /// Goes to the source position of an instruction, which may stand for `others` too.
    fn enter(&mut self, loc: SourceLoc, others: &[SourceLoc], is_lost: bool, is_frameless: bool) {
        let debug = self.debug;
        self.ambiguous.drain(..).for_each(|variable| self.stale.add(variable));
        if (is_lost, is_frameless) != (self.is_lost, self.is_frameless) {
            (self.is_lost, self.is_frameless) = (is_lost, is_frameless);
            self.cursor.distance += debug.variables.len() / 16;
            let is_bound =
                |&variable: &DebugVariable| self.cursor.binding(variable) != Binding::NONE;
            debug.variables.ids().filter(is_bound).for_each(|variable| self.stale.add(variable));
        }
        if is_lost {
            return;
        }
        let own = self.binding_at(loc);
        self.cursor.move_to(debug, own, |variable| self.stale.add(variable));
        for &other in others {
            let theirs = self.binding_at(other);
            if theirs == own {
                continue;
            }
            self.cursor.move_to(debug, theirs, |it| self.rivals.push((it, Meaning::UNKNOWN)));
            self.rivals.iter_mut().for_each(|it| it.1 = self.cursor.meaning(debug, it.0));
            self.cursor.move_to(debug, own, |_| {});
            for (variable, meaning) in self.rivals.drain(..) {
                if self.cursor.meaning(debug, variable) != meaning {
                    self.ambiguous.push(variable);
                    self.stale.add(variable);
                }
            }
        }
        self.ambiguous.sort_unstable();
    }

    /// Ends and starts the stays that change at `place`.
    fn refresh(&mut self, place: u32) {
        while let Some(variable) = self.stale.list.pop() {
            self.stale.is_listed[variable] = false;
            let start = self.stays.bytes.len();
            let bytes = self.locate(variable).map(|()| self.stays.bytes.since(start));
            if let Some(at) = self.open[variable] {
                let Found { all, bytes: pool } = &mut self.stays;
                if bytes.is_some_and(|bytes| pool[bytes] == pool[all[at].1.bytes]) {
                    pool.truncate(start);
                    continue;
                }
                all[at].1.end = place;
            }
            self.open[variable] = bytes.map(|_| self.stays.all.len());
            match bytes {
                Some(bytes) => {
                    self.stays.all.push((variable, Stay { start: place, end: place, bytes }))
                }
                None => self.stays.bytes.truncate(start),
            }
        }
    }

    fn locate(&mut self, variable: DebugVariable) -> Option<()> {
        let binding = self.cursor.binding(variable);
        let description = self.tracking.descriptions.get(binding.index())?;
        let words = description.words.map(|word| &self.tracking.computations[word]);
        let is_in_frame =
            |it: &Computation| matches!(it, Computation::SlotAddress(..) | Computation::InSlot(..));
        if self.is_lost
            || words[0].is_empty()
            || self.ambiguous.binary_search(&variable).is_ok()
            || self.is_frameless && words.iter().copied().flatten().any(is_in_frame)
        {
            return None;
        }
        let meaning = self.debug.bindings[binding].meaning;
        let located = Located {
            words,
            width: description.width.into(),
            is_address: meaning.is_address,
            expression: self.expressions[meaning.record as usize],
            piece: self.debug.variables[variable].piece,
        };
        Locator { function: self.function, holdings: &self.holdings, out: &mut self.stays.bytes }
            .locate(&located)
    }
}

/// Lists the positions of all instructions that tail merging has made one with that at `loc`.
fn add_merged(merged: &[(SourceLoc, SourceLoc)], mut loc: SourceLoc, others: &mut Vec<SourceLoc>) {
    for next in 0..=MAX_MERGED {
        let first = merged.partition_point(|pair| pair.0 < loc);
        for &(_, other) in
            merged[first..].iter().take_while(|pair| pair.0 == loc).take(MAX_MERGED + 1)
        {
            if !others.contains(&other) {
                others.push(other);
            }
        }
        let Some(&other) = others.get(next) else { return };
        loc = other;
    }
}
