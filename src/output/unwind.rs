//! How an unwinder leaves each function, by the Exception Handling ABI for the Arm Architecture.
//!
//! Every function has an entry in `.ARM.exidx`. Most hold their opcodes in that entry. One with
//! landing pads, or with more than three bytes of opcodes, points into `.ARM.extab`.

use super::{Context, words};
use crate::encode::ehabi;
use crate::error::{Error, Result};
use crate::ir::{self, SymbolId};
use crate::machine::{self, FrameStep, UnwindStep};
use crate::table::{Pool, Run};
use crate::target::Endian;

/// The second word of a function's index entry.
#[derive(Clone, Copy, Debug)]
pub enum Entry {
    Word(u32),
    Table { bytes: Run<u8>, uses: Run<Use> },
}

impl Entry {
    pub const CANNOT_UNWIND: Self = Self::Word(1);
}

/// A word of a table that the linker fills.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    /// From the start of the function's table.
    pub offset: u32,
    pub symbol: SymbolId,
    /// Otherwise it is a type that is caught.
    pub is_personality: bool,
}

/// The `.ARM.extab` entries of a worker's functions.
#[derive(Clone, Default)]
pub struct Tables {
    pub bytes: Pool<u8>,
    pub uses: Pool<Use>,
}

pub fn can_unwind(function: &machine::Function) -> bool {
    let attributes = &function.attributes;
    let may_throw =
        !attributes.no_unwind || attributes.unwind_table || attributes.personality.is_some();
    may_throw && !function.stops_unwinding
}

impl Tables {
    /// The entry of the function that was encoded last.
    pub fn add(
        &mut self,
        context: &mut Context,
        source: &ir::Function,
        function: &machine::Function,
    ) -> Result<Entry> {
        if !can_unwind(function) {
            return Ok(Entry::CANNOT_UNWIND);
        }
        let Context { encode, lsda, scratch: codes, .. } = context;
        let steps = FrameStep::for_unwinder(&function.frame_steps);
        ehabi::opcodes(steps.chain(function.written_steps.iter().cloned()), codes);
        let endian = function.attributes.target.endian;
        if function.landings.is_empty() {
            return self.add_compact(codes, endian);
        }

        let (start, first_use) = (self.bytes.len(), self.uses.len());
        let symbol = lsda.plan(source, function)?;
        self.uses.push(Use { offset: 0, symbol, is_personality: true });
        self.bytes.extend([0; 4]);
        self.add_words(None, codes, endian)?;
        lsda.encode(encode, codes, start, self);
        Ok(Entry::Table { bytes: self.bytes.since(start), uses: self.uses.since(first_use) })
    }

    /// The entry of a function of assembly source.
    pub fn add_written(&mut self, steps: &[UnwindStep], endian: Endian) -> Result<Entry> {
        let mut codes = Vec::new();
        ehabi::opcodes(steps.iter().cloned(), &mut codes);
        self.add_compact(&codes, endian)
    }

    /// An entry that one of the standard personality routines reads.
    #[inline]
    fn add_compact(&mut self, codes: &[u8], endian: Endian) -> Result<Entry> {
        if let Some(word) = ehabi::table_words(Some(0), codes).and_then(|mut words| words.next()) {
            return Ok(Entry::Word(word));
        }
        let start = self.bytes.len();
        self.add_words(Some(1), codes, endian)?;
        // The list of descriptors, which is empty.
        self.bytes.extend([0; 4]);
        Ok(Entry::Table { bytes: self.bytes.since(start), uses: Run::EMPTY })
    }

    fn add_words(&mut self, routine: Option<u8>, codes: &[u8], endian: Endian) -> Result<()> {
        let too_many = || Error::unsupported("a frame that takes too many unwind opcodes");
        let table = ehabi::table_words(routine, codes).ok_or_else(too_many)?;
        self.bytes.extend(table.flat_map(|word| words::word(endian, word)));
        Ok(())
    }
}
