//! The language-specific data area, which tells a personality routine where each call's exceptions
//! land and which types are wanted there. It has the layout that GCC's runtime reads, as do Rust's
//! and libc++abi's: a header, the call sites, the actions, the types in reverse, and the filters.

use foldhash::HashMap;

use super::unwind::{Tables, Use};
use super::words;
use crate::encode;
use crate::error::{Error, Result};
use crate::ir::{self, Clause, SymbolId, SymbolRef};
use crate::machine::{self, Detail, Label, Op};

/// DWARF's pointer encodings.
pub const OMITTED: u8 = 0xff;
pub const ABSOLUTE: u8 = 0x00;
pub const ULEB128: u8 = 0x01;

/// A stretch of code whose calls are all treated alike. A call in no such stretch ends the program.
#[derive(Clone, Copy, Debug)]
pub struct CallSite {
    /// `None` is the function's start.
    pub start: Option<Label>,
    /// `None` is the function's end.
    pub end: Option<Label>,
    /// `None` lets exceptions pass.
    pub pad: Option<Label>,
    /// One more than an offset into the actions, or 0 for a plain cleanup.
    pub action: u32,
}

/// One function's tables. `None` among the types catches everything, and ends a filter.
#[derive(Default)]
pub struct Lsda {
    pub sites: Vec<CallSite>,
    pub actions: Vec<u8>,
    /// The selector of each is one more than its position.
    types: Vec<Option<SymbolId>>,
    pub filters: Vec<Option<SymbolId>>,
    selectors: HashMap<Option<SymbolId>, i64>,
    filter_selectors: HashMap<Vec<Option<SymbolRef>>, i64>,
    /// Each action by its selector and the action that follows it.
    chains: HashMap<(i64, u32), u32>,
}

impl Lsda {
    /// Fills the tables for a function that has landing pads, and returns its personality routine.
    pub fn plan(
        &mut self,
        source: &ir::Function,
        function: &machine::Function,
    ) -> Result<SymbolId> {
        let Some(personality) = function.attributes.personality else {
            return Err(Error::invalid("a landing pad needs a personality routine"));
        };
        self.sites.clear();
        self.actions.clear();
        self.types.clear();
        self.filters.clear();
        // Clearing costs a map's capacity, which one large function would leave to all the rest.
        (self.selectors, self.filter_selectors, self.chains) = Default::default();
        for &caught in &source.type_ids {
            self.selector(caught);
        }

        let mut stream = function.stream.iter();
        let mut passes_a_call = |end: Option<Label>| {
            let end = end.map(Detail::Label);
            let before =
                stream.by_ref().take_while(|at| at.op != Op::Label || Some(at.detail) != end);
            before.filter(|inst| matches!(inst.op, Op::Bl | Op::Blx | Op::Asm)).count() > 0
        };
        let mut reached = None;
        // Any number of calls can share the clauses of one pad.
        let mut actions = HashMap::default();
        for landing in &function.landings {
            if passes_a_call(Some(landing.start)) {
                let end = Some(landing.start);
                self.sites.push(CallSite { start: reached, end, pad: None, action: 0 });
            }
            passes_a_call(Some(landing.end));
            let clauses = &source.clauses[landing.clauses];
            let action =
                *actions.entry(landing.clauses.range()).or_insert_with(|| self.action(clauses));
            let pad = Some(landing.pad);
            reached = Some(landing.end);
            match self.sites.last_mut() {
                Some(last) if last.pad == pad => last.end = reached,
                _ => {
                    let start = Some(landing.start);
                    self.sites.push(CallSite { start, end: reached, pad, action });
                }
            }
        }
        if passes_a_call(None) {
            self.sites.push(CallSite { start: reached, end: None, pad: None, action: 0 });
        }
        Ok(personality.id)
    }

    /// The types, in the order in which they are written.
    pub fn types(&self) -> impl ExactSizeIterator<Item = Option<SymbolId>> {
        self.types.iter().rev().copied()
    }

    pub fn names_types(&self) -> bool {
        !self.types.is_empty() || !self.filters.is_empty()
    }

    fn selector(&mut self, caught: Option<SymbolRef>) -> i64 {
        let caught = caught.map(|symbol| symbol.id);
        *self.selectors.entry(caught).or_insert_with(|| {
            self.types.push(caught);
            self.types.len() as i64
        })
    }

    /// On ARM a filter holds the types themselves, and its selector counts words.
    fn filter_selector(&mut self, allowed: &[Option<SymbolRef>]) -> i64 {
        *self.filter_selectors.entry(allowed.to_vec()).or_insert_with(|| {
            let selector = -1 - self.filters.len() as i64;
            self.filters.extend(allowed.iter().map(|ty| ty.map(|symbol| symbol.id)).chain([None]));
            selector
        })
    }

    /// The chain of actions that tries `clauses` in order, with a cleanup as the last resort.
    fn action(&mut self, clauses: &[Clause]) -> u32 {
        if clauses.iter().all(|clause| *clause == Clause::Cleanup) {
            return 0;
        }
        let mut next = if clauses.contains(&Clause::Cleanup) { self.link(0, 0) } else { 0 };
        for clause in clauses.iter().rev() {
            let selector = match clause {
                Clause::Cleanup => continue,
                Clause::Catch(caught) => self.selector(*caught),
                Clause::Filter(allowed) => self.filter_selector(allowed),
            };
            next = self.link(selector, next);
        }
        next
    }

    fn link(&mut self, selector: i64, next: u32) -> u32 {
        *self.chains.entry((selector, next)).or_insert_with(|| {
            let action = self.actions.len() as u32 + 1;
            words::sleb(&mut self.actions, selector);
            let here = self.actions.len() as i64 + 1;
            words::sleb(&mut self.actions, if next == 0 { 0 } else { i64::from(next) - here });
            action
        })
    }

    /// Appends the area to a table that began at `start`, and is a whole number of words so far.
    pub fn encode(
        &self,
        code: &mut encode::Context,
        body: &mut Vec<u8>,
        start: usize,
        tables: &mut Tables,
    ) {
        let Tables { bytes, uses } = tables;
        let size = code.instruction_offsets().last().copied().unwrap_or(0);
        let offset = |label: Option<Label>, or| label.map_or(or, |label| code.label_offset(label));
        let mark = bytes.len();
        for site in &self.sites {
            let from = offset(site.start, 0);
            for field in [from, offset(site.end, size) - from, offset(site.pad, 0), site.action] {
                words::uleb(bytes, field.into());
            }
        }
        body.clear();
        body.push(ULEB128);
        words::uleb(body, (bytes.len() - mark) as u64);
        body.extend(bytes.drain(mark..));
        body.extend(&self.actions);

        bytes.extend([OMITTED, if self.names_types() { ABSOLUTE } else { OMITTED }]);
        if self.names_types() {
            // The distance to the end of the types includes padding, which depends on how many
            // bytes the distance itself takes.
            let distance = |width: usize| {
                (2 + width + body.len()).next_multiple_of(4) - 2 - width + 4 * self.types.len()
            };
            let width = (1..5).find(|&width| distance(width) >> (7 * width) == 0).unwrap_or(5);
            let more = |at| if at + 1 < width { 0x80 } else { 0 };
            bytes
                .extend((0..width).map(|at| (distance(width) >> (7 * at)) as u8 & 0x7f | more(at)));
        }
        bytes.extend_from_slice(body);
        let padded = bytes.len().next_multiple_of(4);
        bytes.resize(padded, 0);
        for caught in self.types().chain(self.filters.iter().copied()) {
            let offset = (bytes.len() - start) as u32;
            uses.extend(caught.map(|symbol| Use { offset, symbol, is_personality: false }));
            bytes.extend([0; 4]);
        }
    }
}
