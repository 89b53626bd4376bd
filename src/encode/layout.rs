//! Relaxation: the search for the smallest size of each fragment.
//!
//! Sizes start at their smallest and only grow, so the search ends; a few rounds nearly always settle it.

use super::code::{Code, Content, Mapping};
use super::fragment::{Fragment, Kind};
use super::labels::Labels;
use crate::error::{Error, Result};
use crate::machine::Label;
use crate::table::Pool;
use crate::target::{Endian, Features};

/// Past this many rounds, every fragment takes its largest form, so that no input makes the search quadratic.
const MOST_ROUNDS: u32 = 24;

#[derive(Default)]
pub(super) struct Layout {
    pub labels: Labels,
    pub fragments: Vec<Fragment>,
    /// The bytes that the fragments so far would leave unused at their smallest.
    pub slack: u32,
    /// The A32 branches that have no fragment, by their provisional offsets.
    pub branches: Vec<(u32, Label)>,
}

impl Layout {
    pub fn reset(&mut self, label_count: u32) {
        self.labels.reset(label_count);
        self.fragments.clear();
        self.branches.clear();
        self.slack = 0;
    }

    #[inline]
    pub fn place(&mut self, label: Label, provisional: u32) {
        self.labels.place(label, provisional, self.fragments.len());
    }

    #[inline]
    pub fn add_fragment(
        &mut self,
        kind: Kind,
        cpu: Features,
        provisional: u32,
        least: u32,
        most: u32,
    ) -> usize {
        self.slack += most - least;
        self.fragments.push(Fragment { kind, cpu, provisional, size: least, most });
        self.fragments.len() - 1
    }

    #[inline]
    pub fn fragment_offset(&self, index: usize) -> u32 {
        self.fragments[index].provisional - self.labels.saved[index]
    }

    /// Settles the size of every fragment.
    pub fn relax(&mut self) {
        if self.slack == 0 {
            self.labels.saved.clear();
            self.labels.saved.resize(self.fragments.len() + 1, 0);
            return;
        }
        for _ in 0..MOST_ROUNDS {
            self.measure();
            let mut settled = true;
            for index in 0..self.fragments.len() {
                let fragment = &self.fragments[index];
                if fragment.size < fragment.most {
                    let needed = fragment.needed_size(self.fragment_offset(index), &self.labels);
                    settled &= needed == fragment.size;
                    self.fragments[index].size = needed;
                }
            }
            if settled {
                return;
            }
        }
        self.fragments.iter_mut().for_each(|fragment| fragment.size = fragment.most);
        self.measure();
    }

    /// Works out the padding and the offsets that follow from the sizes.
    fn measure(&mut self) {
        self.labels.saved.clear();
        let mut saved = 0;
        for fragment in &mut self.fragments {
            self.labels.saved.push(saved);
            if let Kind::Padding { align, .. } = fragment.kind {
                fragment.size = ((fragment.provisional - saved).wrapping_neg() & (align - 1))
                    .min(fragment.most);
            }
            saved += fragment.most - fragment.size;
        }
        self.labels.saved.push(saved);
    }

    /// Turns provisional offsets, in rising order, into true ones.
    pub fn finalize_offsets<'a>(&self, offsets: impl Iterator<Item = &'a mut u32>) {
        if self.slack == 0 {
            return;
        }
        let mut before = 0;
        for offset in offsets {
            while self.fragments.get(before).is_some_and(|fragment| fragment.provisional < *offset)
            {
                before += 1;
            }
            *offset -= self.labels.saved[before];
        }
    }

    /// Closes the gaps in the function at `start`, writes its fragments, and adds its mappings.
    pub fn write_fragments(&self, code: &mut Code, start: usize, endian: Endian) -> Result<()> {
        let first_mapping = code.mappings.len();
        let mut map = |offset: u32, content: Content| {
            let own =
                |mappings: &Pool<Mapping>| mappings.as_slice()[first_mapping..].last().copied();
            if own(&code.mappings).is_some_and(|last| last.offset == offset) {
                code.mappings.pop();
            }
            if own(&code.mappings).is_none_or(|last| last.content != content) {
                code.mappings.push(Mapping { offset, content });
            }
        };
        let bytes = &mut code.bytes.as_mut_slice()[start..];
        let mut copied = 0;
        for (index, fragment) in self.fragments.iter().enumerate() {
            let (provisional, saved) =
                (fragment.provisional as usize, self.labels.saved[index] as usize);
            if saved > 0 {
                bytes.copy_within(copied..provisional, copied - saved);
            }
            copied = provisional + fragment.most as usize;
            let offset = self.fragment_offset(index);
            if let Kind::Mapping(content) = fragment.kind {
                map(offset, content);
            } else if let Some(data) = fragment.data_offset() {
                map(offset + data, Content::Data);
                map(offset + fragment.size, Content::T32);
            }
            let mut at = offset as usize;
            fragment
                .expand(offset, &self.labels, &mut |part| {
                    let (bits, size) = part.bits(fragment.cpu)?.bytes(endian);
                    bytes[at..at + size].copy_from_slice(&bits[..size]);
                    at += size;
                    Some(())
                })
                .ok_or_else(|| self.out_of_reach(fragment))?;
        }
        let saved = self.labels.saved[self.fragments.len()] as usize;
        if saved > 0 {
            bytes.copy_within(copied.., copied - saved);
            let end = start + bytes.len() - saved;
            code.bytes.truncate(end);
        }
        Ok(())
    }

    /// Completes [`Self::branches`] in the bytes of the function, whose gaps are closed.
    pub fn patch_branches(&mut self, bytes: &mut [u8], endian: Endian) -> Result<()> {
        let mut branches = std::mem::take(&mut self.branches);
        self.finalize_offsets(branches.iter_mut().map(|branch| &mut branch.0));
        self.branches = branches;
        for &(at, to) in &self.branches {
            if !self.labels.is_placed(to) {
                return Err(Error::internal(format!("{to:?} is never placed")));
            }
            let distance = self.labels.offset_of(to).wrapping_sub(at + 8);
            if distance.wrapping_add(1 << 25) & !0x03ff_fffc != 0 {
                return Err(Error::unsupported("a branch of more than 32 MB"));
            }
            let [low, middle, high, _] = (distance >> 2).to_le_bytes();
            match endian {
                Endian::Little => bytes[at as usize..][..3].copy_from_slice(&[low, middle, high]),
                Endian::Big => bytes[at as usize + 1..][..3].copy_from_slice(&[high, middle, low]),
            }
        }
        Ok(())
    }

    #[cold]
    fn out_of_reach(&self, fragment: &Fragment) -> Error {
        let mnemonic = match fragment.kind {
            Kind::Relative { to, .. } | Kind::OnZero { to, .. } if !self.labels.is_placed(to) => {
                return Error::internal(format!("{to:?} is never placed"));
            }
            Kind::Relative { inst, .. } | Kind::Value { inst, .. } => inst.op.row().mnemonic,
            _ => "b",
        };
        Error::unsupported(format_args!(
            "a `{mnemonic}` whose label is out of its reach, or misaligned"
        ))
    }
}
