//! Switches. The sorted cases are grouped into ranges, bit tests and jump tables, and a search
//! that is weighted by frequency finds the group.

use std::collections::VecDeque;
use std::ops::Range;

use crate::ir::{self, Case, Goal, Type, Value};
use crate::machine::{Block, Cond, Detail, Edge, EdgeId, Inst, Op, Reg, ShiftKind, Taken};
use crate::select::core::*;
use crate::table::Run;

/// A jump table replaces at least this many ranges.
const SMALLEST_TABLE: usize = 4;
/// Up to this many groups are tried in turn.
const LONGEST_CHAIN: usize = 3;
/// The fewest comparisons that bit tests for one, two and three targets are better than.
const WORTH_BIT_TESTS: [usize; 3] = [3, 5, 6];

const OTHERWISE: Taken = Taken::When(Cond::Always);

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Successor(ir::Block),
    /// A search on the low word of an `i64`.
    Side(Block),
}

/// The keys `low..=high`, read as signed words, which all lead one way.
#[derive(Clone, Copy)]
struct Span {
    low: i64,
    high: i64,
    to: Target,
    frequency: f32,
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Range,
    BitTests,
    Table,
}

/// Consecutive spans that are told apart without a search.
#[derive(Clone)]
struct Group {
    spans: Range<usize>,
    low: i64,
    high: i64,
    method: Method,
    frequency: f32,
}

/// A block that is yet to pick among some groups, for a key within `low..=high`.
struct Search {
    block: Block,
    groups: Range<usize>,
    low: i64,
    high: i64,
}

#[derive(Default)]
pub struct Buffers {
    spans: Vec<Span>,
    groups: Vec<Group>,
    searches: VecDeque<Search>,
}

/// A switch on one word.
struct Switch {
    key: Reg,
    default: ir::Block,
    /// The key is sure to match a case.
    is_exhaustive: bool,
    /// The default's frequency for each group.
    missed: f32,
    buffers: Buffers,
}

family!(
    /// Switches.
    Switches { state: Buffers }
);

impl Switches<'_, '_> {
    pub fn switch(&mut self, value: Value, cases: Run<Case>) {
        let (source, ty) = (self.source, self.source.ty(value));
        let (default, cases) = (source.cases[cases][0].to, &source.cases[cases][1..]);
        if cases.is_empty() {
            return self.core.jump(self.head(), default);
        }
        for case in cases {
            self.buffers.exits.to[case.to].cases += 1;
        }
        let keys = cases.iter().map(|case| (source.as_constant(case.key).unwrap_or(0), case.to));
        if ty == Type::I64 {
            return self.wide_switch(value, default, keys.collect());
        }
        let known = self.known(value);
        let signed = ty.bits() < 32
            && !known.is_extended(ty.bits(), false)
            && known.is_extended(ty.bits(), true);
        let field = Field::new(0, ty.bits(), signed);
        let bounds = match known.width().min(ty.bits()) {
            width @ ..32 if !signed => (0, (1 << width) - 1),
            _ => (i32::MIN.into(), i32::MAX.into()),
        };
        let key = self.integers().extended(value, signed);
        let mut spans = std::mem::take(&mut self.state.spans);
        spans.clear();
        spans.extend(keys.map(|(key, to)| self.span(field.of_constant(key as u32), to)));
        self.word_switch(self.head(), key, bounds, default, spans);
    }

    fn span(&self, key: u32, to: ir::Block) -> Span {
        let (key, exit) = (i64::from(key as i32), &self.buffers.exits.to[to]);
        Span {
            low: key,
            high: key,
            to: Target::Successor(to),
            frequency: exit.frequency / exit.cases as f32,
        }
    }

    /// A switch on the high word leads to a switch on the low one for each value that it has.
    fn wide_switch(&mut self, value: Value, default: ir::Block, mut keys: Vec<(u64, ir::Block)>) {
        let any = (i32::MIN.into(), i32::MAX.into());
        keys.sort_unstable();
        let spans_of = |this: &Self, keys: &[(u64, ir::Block)]| -> Vec<Span> {
            keys.iter().map(|&(key, to)| this.span(key as u32, to)).collect()
        };
        let low = self.reg(value);
        if self.is_zero(Word::high(value)) && keys.iter().all(|(key, _)| key >> 32 == 0) {
            return self.word_switch(self.head(), low, any, default, spans_of(self, &keys));
        }
        let first_side = self.buffers.side_blocks.len();
        let (mut outer, mut inner) = (Vec::new(), Vec::new());
        for keys in keys.chunk_by(|a, b| a.0 >> 32 == b.0 >> 32) {
            let spans = spans_of(self, keys);
            let frequency = spans.iter().map(|span| span.frequency).sum();
            let (block, key) = (self.add_side_block(frequency), (keys[0].0 as i64) >> 32);
            outer.push(Span { low: key, high: key, to: Target::Side(block), frequency });
            inner.push((block, spans));
        }
        let high = self.reg(Word::high(value));
        self.word_switch(self.head(), high, any, default, outer);
        // The inner switches must follow the blocks that lead to them.
        self.buffers.side_blocks[first_side..].rotate_left(inner.len());
        for (block, spans) in inner {
            self.word_switch(block, low, any, default, spans);
        }
    }

    fn word_switch(
        &mut self,
        block: Block,
        key: Reg,
        (low, high): (i64, i64),
        default: ir::Block,
        mut spans: Vec<Span>,
    ) {
        spans.sort_unstable_by_key(|span| span.low);
        spans.dedup_by(|next, span| {
            let joins = next.to == span.to && next.low == span.high + 1;
            if joins {
                (span.high, span.frequency) = (next.high, span.frequency + next.frequency);
            }
            joins
        });
        let mut buffers = std::mem::take(&mut *self.state);
        buffers.spans = spans;
        self.group(&mut buffers);
        // Every other successor keeps an edge, or the order of the blocks would no longer hold.
        let is_exhaustive = self.optimizes
            && matches!(self.source.body(default), &[only] if self.source[only] == ir::Inst::Unreachable);
        self.buffers.exits.bypasses_blocks |= is_exhaustive;
        let covered: i64 = buffers.spans.iter().map(|span| span.high - span.low + 1).sum();
        let is_inside =
            buffers.spans[0].low >= low && buffers.spans[buffers.spans.len() - 1].high <= high;
        let (low, high) = if is_inside && covered <= high - low {
            (low, high)
        } else {
            (i32::MIN.into(), i32::MAX.into())
        };
        let missed = self.buffers.exits.to[default].frequency / buffers.groups.len() as f32;
        buffers.searches.push_back(Search { block, groups: 0..buffers.groups.len(), low, high });
        let mut switch = Switch { key, default, is_exhaustive, missed, buffers };
        while let Some(search) = switch.buffers.searches.pop_front() {
            self.fill_block(search.block, |this| this.search(&mut switch, search));
        }
        *self.state = switch.buffers;
    }

    fn group(&self, Buffers { spans, groups, .. }: &mut Buffers) {
        // At least one entry in this many of a table is a case.
        let sparseness = if self.goal() == Goal::Speed { 8 } else { 3 };
        let is_dense = |first: &Span, last: &Span, count: usize| {
            last.high - first.low < sparseness * count as i64
        };
        groups.clear();
        let mut start = 0;
        while let Some(first) = spans.get(start) {
            let rest = &spans[start..];
            let dense = match rest.last() {
                Some(last) if is_dense(first, last, rest.len()) => rest.len(),
                _ => rest
                    .iter()
                    .zip(1..)
                    .take_while(|&(last, count)| is_dense(first, last, count + 2))
                    .count(),
            };
            let in_word = rest.iter().take_while(|last| last.high - first.low < 32).count();
            let (method, count) = if in_word >= dense && suits_bit_tests(&rest[..in_word]) {
                (Method::BitTests, in_word)
            } else if dense >= SMALLEST_TABLE && !self.source.attributes.no_jump_tables {
                (Method::Table, dense)
            } else {
                (Method::Range, 1)
            };
            let count_of_ranges =
                if method == Method::Range && self.source.attributes.no_jump_tables {
                    dense.max(1)
                } else {
                    1
                };
            for _ in 0..count_of_ranges {
                let members = &spans[start..start + count];
                let frequency = members.iter().map(|span| span.frequency).sum();
                let (low, high) = (members[0].low, members[count - 1].high);
                groups.push(Group { spans: start..start + count, low, high, method, frequency });
                start += count;
            }
        }
    }

    fn search(&mut self, switch: &mut Switch, search: Search) {
        let Search { block, groups, low, high } = search;
        let at = groups.start + pivot(&switch.buffers.groups[groups.clone()]);
        let group = switch.buffers.groups[at].clone();
        let (below, above) = (groups.start..at, at + 1..groups.end);
        let is_single = group.low == group.high;
        let is_sure =
            groups.len() == 1 && (switch.is_exhaustive || group.low <= low && group.high >= high);
        if is_sure {
            let index = self.index_within(switch, &group);
            self.dispatch_group(switch, block, &group, index);
        } else if !below.is_empty() && !above.is_empty() {
            self.test_imm(Op::Cmp, switch.key, group.low as u32);
            let found = is_single
                .then(|| self.enter_group(switch, &group, Reg::NONE, Taken::When(Cond::Eq)));
            let lower = self.enter_search(switch, below, low, group.low - 1, Taken::When(Cond::Lt));
            let (start, low) = if is_single { (at + 1, group.low + 1) } else { (at, group.low) };
            let upper = self.enter_search(switch, start..groups.end, low, high, OTHERWISE);
            self.set_edges(block, found.into_iter().chain([lower, upper]));
        } else {
            let (index, is_range) =
                (self.index_within(switch, &group), group.method == Method::Range);
            let (tested, against, inside) = if is_single {
                (switch.key, group.low, Cond::Eq)
            } else if is_range && group.low <= low {
                (switch.key, group.high, Cond::Le)
            } else if is_range && group.high >= high {
                (switch.key, group.low, Cond::Ge)
            } else if is_range {
                let index = self.offset_reg(switch.key, (group.low as i32).wrapping_neg());
                (index, group.high - group.low, Cond::Ls)
            } else {
                (index, group.high - group.low, Cond::Ls)
            };
            self.test_imm(Op::Cmp, tested, against as u32);
            let found = self.enter_group(switch, &group, index, Taken::When(inside));
            let low = if group.low <= low { group.high + 1 } else { low };
            let high = if group.high >= high { group.low - 1 } else { high };
            let rest = if below.is_empty() { above } else { below };
            let missed = self.enter_search(switch, rest, low, high, OTHERWISE);
            self.set_edges(block, [found, missed]);
        }
    }

    /// The key's distance from the start of a group that needs it.
    fn index_within(&mut self, switch: &Switch, group: &Group) -> Reg {
        match group.method {
            Method::Range => Reg::NONE,
            _ => self.offset_reg(switch.key, (group.low as i32).wrapping_neg()),
        }
    }

    fn target_edge(&self, to: Target, frequency: f32, taken: Taken) -> Edge {
        match to {
            Target::Successor(block) => Edge { frequency, ..self.edge(block, taken) },
            Target::Side(block) => self.side_edge(block, taken),
        }
    }

    fn default_edge(&self, switch: &Switch, taken: Taken) -> Edge {
        self.target_edge(Target::Successor(switch.default), switch.missed, taken)
    }

    fn enter_search(
        &mut self,
        switch: &mut Switch,
        groups: Range<usize>,
        low: i64,
        high: i64,
        taken: Taken,
    ) -> Edge {
        match &switch.buffers.groups[groups.clone()] {
            [] => self.default_edge(switch, taken),
            [only]
                if only.method == Method::Range
                    && (switch.is_exhaustive || only.low <= low && only.high >= high) =>
            {
                self.enter_group(switch, only, Reg::NONE, taken)
            }
            several => {
                let block = self.add_side_block(
                    several.iter().map(|group| group.frequency + switch.missed).sum(),
                );
                switch.buffers.searches.push_back(Search { block, groups, low, high });
                self.side_edge(block, taken)
            }
        }
    }

    /// The edge for a key that is known to be within `group`.
    fn enter_group(&mut self, switch: &Switch, group: &Group, index: Reg, taken: Taken) -> Edge {
        if group.method == Method::Range {
            return self.target_edge(
                switch.buffers.spans[group.spans.start].to,
                group.frequency,
                taken,
            );
        }
        let block = self.add_side_block(group.frequency);
        self.fill_block(block, |this| this.dispatch_group(switch, block, group, index));
        self.side_edge(block, taken)
    }

    fn dispatch_group(&mut self, switch: &Switch, block: Block, group: &Group, index: Reg) {
        match group.method {
            Method::Range => {
                let edge = self.enter_group(switch, group, index, OTHERWISE);
                self.set_edges(block, [edge]);
            }
            Method::BitTests => self.bit_tests(switch, block, group, index),
            Method::Table => self.jump_table(switch, block, group, index),
        }
    }

    fn bit_tests(&mut self, switch: &Switch, block: Block, group: &Group, index: Reg) {
        let spans = &switch.buffers.spans[group.spans.clone()];
        let one = self.constant_reg(1);
        let bit = self.make(mov(shifted_by(one, ShiftKind::Lsl, index)));
        let mut tests: Vec<(Target, u32, f32)> = Vec::new();
        for span in spans {
            let mask = (u32::MAX >> (31 - (span.high - span.low))) << (span.low - group.low);
            match tests.iter_mut().find(|test| test.0 == span.to) {
                Some(test) => (test.1, test.2) = (test.1 | mask, test.2 + span.frequency),
                None => tests.push((span.to, mask, span.frequency)),
            }
        }
        tests.sort_by(|a, b| b.2.total_cmp(&a.2));
        let mut from = block;
        for (n, &(to, mask, frequency)) in tests.iter().enumerate() {
            let later = &tests[n + 1..];
            let next = (!later.is_empty())
                .then(|| self.add_side_block(later.iter().map(|test| test.2).sum()));
            if from == block {
                self.test_imm(Op::Tst, bit, mask);
            } else {
                self.fill_block(from, |this| this.test_imm(Op::Tst, bit, mask));
            }
            let missed = next.map_or(self.default_edge(switch, OTHERWISE), |next| {
                self.side_edge(next, OTHERWISE)
            });
            self.core
                .set_edges(from, [self.target_edge(to, frequency, Taken::When(Cond::Ne)), missed]);
            from = next.unwrap_or(from);
        }
    }

    fn jump_table(&mut self, switch: &Switch, block: Block, group: &Group, index: Reg) {
        let (first_edge, first_entry) = (self.out.edges.len(), self.out.table_entries.len());
        let mut next_key = group.low;
        for span in &switch.buffers.spans[group.spans.clone()] {
            let gap = (Target::Successor(switch.default), 0.0, span.low - next_key);
            for (to, frequency, count) in [gap, (span.to, span.frequency, span.high - span.low + 1)]
            {
                if count > 0 {
                    let edge = self.table_edge(to, frequency, first_edge);
                    self.out.table_entries.extend(std::iter::repeat_n(edge, count as usize));
                }
            }
            next_key = span.high + 1;
        }
        self.out.blocks[block].edges = self.out.edges.since(first_edge);
        let table = self.core.out.tables.add(self.out.table_entries.since(first_entry));
        self.emit(Inst::new(Op::JumpTable, [Reg::NONE, index], Detail::Table(table)));
    }

    /// The one edge to `to` of the table whose edges start at `first_edge`.
    fn table_edge(&mut self, to: Target, frequency: f32, first_edge: usize) -> EdgeId {
        let next = EdgeId(self.out.edges.len() as u32);
        if let Target::Successor(block) = to {
            let known = &mut self.core.buffers.exits.to[block].edge;
            if (first_edge..self.core.out.edges.len()).contains(&(known.0 as usize)) {
                self.core.out.edges[known.0 as usize].frequency += frequency;
                return *known;
            }
            *known = next;
        }
        let edge = self.target_edge(to, frequency, Taken::ByInstruction);
        self.out.edges.push(edge);
        next
    }
}

fn suits_bit_tests(spans: &[Span]) -> bool {
    let is_first =
        |&(at, span): &(usize, &Span)| spans[..at].iter().all(|other| other.to != span.to);
    let targets = spans.iter().enumerate().filter(is_first).count();
    let comparisons: usize = spans.iter().map(|span| 1 + usize::from(span.low != span.high)).sum();
    spans.len() > 1 && WORTH_BIT_TESTS.get(targets - 1).is_some_and(|&fewest| comparisons >= fewest)
}

/// Which group to test first: the likelier end of a short list, or else the weighted middle.
fn pivot(groups: &[Group]) -> usize {
    let last = groups.len() - 1;
    let total: f32 = groups.iter().map(|group| group.frequency).sum();
    if groups.len() <= LONGEST_CHAIN {
        return if groups[last].frequency > groups[0].frequency { last } else { 0 };
    }
    // Every group has some weight, which keeps the search shallow whatever the frequencies are.
    let floor = (total / (4 * groups.len()) as f32).max(f32::MIN_POSITIVE);
    let mut rest = (total + floor * groups.len() as f32) / 2.0;
    let is_past_half = |group: &Group| {
        rest -= group.frequency + floor;
        rest <= 0.0
    };
    groups.iter().position(is_past_half).unwrap_or(last / 2)
}
