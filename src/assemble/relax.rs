//! Completing what was put off, once all the definitions that it may use are known.
//!
//! Most of it only needs to know where its labels are defined. What needs the distance between two
//! labels, as a number, gets that from a trial encoding. Since its own size may change with the
//! number, that is repeated until nothing changes.

use foldhash::HashMap;

use super::items::{COUNTS_FROM_ELSEWHERE, Maker, datum_op};
use super::output::{Distance, Fact};
use super::stream::{Item, Pending, Recipe, Room, Stream};
use super::symbols::{Position, Stage, Symbols, Value};
use super::text::{Outcome, tokens};
use crate::encode::{self, Code};
use crate::error::{Error, Result};
use crate::ir::{Module, SymbolId};
use crate::machine::{Detail, Expression, Inst, Op, Reference};

/// Sizes that still change after this many trials are taken to go round in a circle.
const MOST_ROUNDS: u32 = 16;

pub struct Resolver<'a> {
    pub module: &'a Module,
    pub symbols: &'a mut Symbols,
    pub room: &'a mut Room,
    /// Present for assembly text, which leaves a distance between the module's symbols to a `.set`.
    pub text_facts: Option<&'a mut Vec<(String, Fact)>>,
    pub trial: &'a mut Trial,
    /// The function that is being assembled, or `SymbolId::NONE`.
    pub function: SymbolId,
}

/// The buffers of a trial encoding.
#[derive(Default)]
pub struct Trial {
    context: encode::Context,
    code: Code,
}

impl Resolver<'_> {
    /// Completes `streams`, which may depend on each other.
    pub fn resolve(&mut self, streams: &mut [Stream]) -> Result<()> {
        self.symbols.stage = Stage::Resolving;
        for stream in streams.iter_mut() {
            stream.join_subsections();
            for mut pending in std::mem::take(&mut stream.pending) {
                match self.complete_early(stream, &mut pending) {
                    Ok(true) => {}
                    Ok(false) => stream.pending.push(pending),
                    Err(message) => return Err(self.fault(&pending, message)),
                }
            }
        }
        if streams.iter().any(|stream| !stream.pending.is_empty()) {
            self.relax(streams)?;
        } else if let [function] = streams
            && function.header.is_none()
            && function.labels.len() > 1
        {
            // Other sections may ask for the distances between its labels.
            self.place_labels(function)?;
        }
        streams.iter_mut().for_each(|stream| stream.export_labels(self.symbols));
        self.symbols.stage = Stage::Reading;
        Ok(())
    }

    fn fault(&self, pending: &Pending, message: &str) -> Error {
        let error = pending.statement.error(message);
        match pending.function {
            SymbolId::NONE => error,
            function => error.in_function(self.module.name(function)),
        }
    }

    fn make(&mut self, stream: &mut Stream, pending: &Pending) -> Outcome<Item> {
        Maker { stream, symbols: self.symbols, cpu: pending.cpu }
            .make(&pending.recipe, &pending.text)
    }

    fn replace(&mut self, stream: &mut Stream, pending: &mut Pending, item: Item) -> Outcome {
        let inst = stream.instruction_for(&item, self.room)?;
        let old = &mut stream.function.stream[pending.index];
        (*old, pending.item) = (Inst { loc: old.loc, ..inst }, item);
        Ok(())
    }

    /// Completes `pending` if it needs no trial encoding, and says whether it did.
    fn complete_early(&mut self, stream: &mut Stream, pending: &mut Pending) -> Outcome<bool> {
        let message = match self.make(stream, pending) {
            Ok(item) => return self.replace(stream, pending, item).map(|()| true),
            Err(message) => message,
        };
        if let (Recipe::Datum { size }, COUNTS_FROM_ELSEWHERE) = (&pending.recipe, message) {
            let (size, cpu) = (*size, pending.cpu);
            let value = Maker { stream, symbols: self.symbols, cpu }.value(&pending.text)?;
            let home =
                |name: &Option<String>| Some(self.symbols.labels.get(name.as_ref()?)?.stream);
            if home(&value.plus).is_some() && home(&value.plus) == home(&value.minus) {
                return Ok(false);
            }
            return self.leave_to_writer(stream, pending, size, value).map(|()| true);
        }
        let is_placed =
            |word| self.symbols.labels.contains_key(word) || self.symbols.variable(word).is_some();
        let needs_layout = matches!(pending.recipe, Recipe::Org { .. } | Recipe::Padding { .. })
            || tokens(&pending.text).any(|(_, token)| is_placed(token.trim_matches('"')));
        if needs_layout { Ok(false) } else { Err(message) }
    }

    /// Only the writer knows how far the module's own functions and data are from anything.
    fn leave_to_writer(
        &mut self,
        stream: &mut Stream,
        pending: &mut Pending,
        size: u8,
        value: Value,
    ) -> Outcome {
        let op = datum_op(size).filter(|_| stream.header.is_some()).ok_or(COUNTS_FROM_ELSEWHERE)?;
        let Some(facts) = &mut self.text_facts else {
            stream.distances.push(Distance { index: pending.index, size, value });
            return Ok(());
        };
        let name = self.symbols.make_up_name();
        let term = Maker { stream, symbols: self.symbols, cpu: pending.cpu }.linked(&name);
        facts.push((name, Fact::Equal(value)));
        let reference = Reference::Expression(Expression::new(term, 0));
        self.replace(stream, pending, Item::Referring(Inst::new(op, [], Detail::None), reference))
    }

    /// Gives each label of `stream` the position that it has in a trial encoding.
    fn place_labels(&mut self, stream: &Stream) -> Result<()> {
        let Trial { context, code } = &mut *self.trial;
        encode::lay_out(context, &stream.function, self.function, code)?;
        for (name, label) in &stream.labels {
            let position =
                Position { fragment: stream.origin, offset: context.label_offset(*label) };
            self.symbols.labels.get_mut(name).expect("the label is defined").position = position;
        }
        Ok(())
    }

    fn relax(&mut self, streams: &mut [Stream]) -> Result<()> {
        let mut is_stale = vec![true; streams.len()];
        for _ in 0..MOST_ROUNDS {
            for (stream, _) in streams.iter().zip(&is_stale).filter(|(_, is_stale)| **is_stale) {
                self.place_labels(stream)?;
            }
            // A mistake counts only once the distances are true.
            let mut first_fault = None;
            for (stream, is_stale) in streams.iter_mut().zip(&mut is_stale) {
                let mut pending = std::mem::take(&mut stream.pending);
                *is_stale = self.revise(stream, &mut pending, &mut first_fault);
                stream.pending = pending;
            }
            if !is_stale.contains(&true) {
                return first_fault.map_or(Ok(()), Err);
            }
        }
        let restless = streams.iter().zip(is_stale).find(|(_, is_stale)| *is_stale);
        let pending = &restless.expect("a stream has changed").0.pending[0];
        Err(self
            .fault(pending, "the sizes here and after it depend on themselves, and do not settle"))
    }

    /// Makes each of `all_pending` anew, and says whether any has changed. The labels after one
    /// that grows are moved at once, so that a row of `.org`s settles in one round.
    fn revise(
        &mut self,
        stream: &mut Stream,
        all_pending: &mut [Pending],
        first_fault: &mut Option<Error>,
    ) -> bool {
        if all_pending.is_empty() {
            return false;
        }
        let mut labels = labels_in_order(stream).into_iter().peekable();
        let (mut has_changed, mut shift) = (false, 0u32);
        for pending in all_pending {
            while let Some((_, name)) = labels.next_if(|&(index, _)| index < pending.index) {
                let position =
                    &mut self.symbols.labels.get_mut(&name).expect("it is defined").position;
                position.offset = position.offset.wrapping_add(shift);
            }
            let before = length(&pending.item);
            let outcome = self.make(stream, pending).and_then(|item| match item == pending.item {
                true => Ok(false),
                false => self.replace(stream, pending, item).map(|()| true),
            });
            match outcome {
                Ok(is_new) => has_changed |= is_new,
                Err(message) => _ = first_fault.get_or_insert_with(|| self.fault(pending, message)),
            }
            if let Some((before, after)) = before.zip(length(&pending.item)) {
                shift = shift.wrapping_add(after).wrapping_sub(before);
            }
        }
        has_changed
    }
}

/// The bytes that `item` takes, if it is a run of them.
fn length(item: &Item) -> Option<u32> {
    match item {
        Item::Bytes(pattern, count) => Some((pattern.len() as u32).wrapping_mul(*count as u32)),
        _ => None,
    }
}

/// The names of the stream's labels, each with the index of its instruction.
fn labels_in_order(stream: &Stream) -> Vec<(usize, String)> {
    let placed =
        stream.function.stream.iter().enumerate().filter_map(|(index, inst)| match inst.detail {
            Detail::Label(label) if inst.op == Op::Label => Some((label, index)),
            _ => None,
        });
    let indices: HashMap<_, _> = placed.collect();
    let named =
        stream.labels.iter().filter_map(|(name, label)| Some((*indices.get(label)?, name.clone())));
    let mut named: Vec<_> = named.collect();
    named.sort_unstable();
    named
}
