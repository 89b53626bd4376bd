//! The express lane for the records that most of a body consists of.
//!
//! LLVM's writer always abbreviates these instructions in the same few layouts. Where the file's
//! abbreviations have those layouts, a record is decoded from one word in a register, straight into
//! the translator. Anything unusual in it, such as a use before a definition, leaves the position as
//! it was for the general reader.

use super::body::Reader;
use super::codes::inst;
use super::stream::{Abbreviation, Encoding, Window, read_vbr6};
use crate::error::Result;
use crate::ir::{Access, Align, Flags, Ordering};
use crate::llvm::constant::Operand;
use crate::llvm::translate::{Entry, Label};

/// The most operands that a record may have here.
const LONGEST: usize = 16;

/// The layout of the records with one abbreviation. The numbers are the widths of fixed fields.
#[derive(Clone, Copy, Debug, Default)]
pub enum Layout {
    #[default]
    Other,
    Unabbreviated,
    Load {
        ty: u8,
    },
    Store,
    ElementAddress {
        flags: u8,
        ty: u8,
    },
    Binary {
        flags: u8,
    },
    Cast {
        ty: u8,
        flags: u8,
    },
    Compare {
        flags: u8,
    },
    Jump,
    Branch,
}

/// The layout for each number that a record of a function can begin with.
pub type Layouts = [Layout; 32];

pub fn layouts(abbreviations: &[Abbreviation]) -> Layouts {
    let mut layouts = Layouts::default();
    layouts[3] = Layout::Unabbreviated;
    for (layout, abbreviation) in layouts[4..].iter_mut().zip(abbreviations) {
        *layout = recognise(&abbreviation.encodings());
    }
    layouts
}

fn recognise(encodings: &[Encoding]) -> Layout {
    use Encoding::{Array, Fixed, Literal, Variable};
    const V6: Encoding = Variable(6);
    let [Literal(code), fields @ ..] = encodings else { return Layout::Other };
    match (*code, fields) {
        (inst::LOAD, &[V6, Fixed(ty), Variable(4), Fixed(1)]) => Layout::Load { ty },
        (inst::STORE, [V6, V6, Variable(4), Fixed(1)]) => Layout::Store,
        (inst::GEP, &[Fixed(flags), Fixed(ty), Array, V6]) => Layout::ElementAddress { flags, ty },
        (inst::BINARY, [V6, V6, Fixed(4)]) => Layout::Binary { flags: 0 },
        (inst::BINARY, &[V6, V6, Fixed(4), Fixed(flags)]) => Layout::Binary { flags },
        (inst::CAST, &[V6, Fixed(ty), Fixed(4)]) => Layout::Cast { ty, flags: 0 },
        (inst::CAST, &[V6, Fixed(ty), Fixed(4), Fixed(flags)]) => Layout::Cast { ty, flags },
        (inst::COMPARE, [V6, V6, Fixed(6)]) => Layout::Compare { flags: 0 },
        (inst::COMPARE, &[V6, V6, Fixed(6), Fixed(flags)]) => Layout::Compare { flags },
        (inst::BRANCH, [V6]) => Layout::Jump,
        (inst::BRANCH, [V6, V6, V6]) => Layout::Branch,
        _ => Layout::Other,
    }
}

/// An alignment that takes one chunk, and the volatile bit.
#[inline(always)]
fn access(window: &mut Window) -> Option<Access> {
    let (align, volatile) = (window.fixed(4), window.fixed(1) != 0);
    let align = Align::from_log2((align as u32).wrapping_sub(1)).filter(|_| align < 8)?;
    Some(Access { align, volatile, ordering: Ordering::NotAtomic })
}

impl Reader<'_, '_> {
    /// An operand, if it is defined.
    #[inline(always)]
    fn earlier(&self, distance: u64) -> Option<Operand> {
        (distance.wrapping_sub(1) < self.next.into()).then(|| Operand(self.next - distance as u32))
    }

    /// Reads instructions from `position` on, and gives the position of the first record that it
    /// leaves. `width` is that of an abbreviation's number.
    pub(super) fn express(&mut self, mut position: u64, end: u64, width: u8) -> Result<u64> {
        let (file, mut operands) = (self.file, [0; LONGEST]);
        let has_positions = self.translator.header.debug.is_some();
        if width > 5 || !self.is_open {
            return Ok(position);
        }
        while position < end {
            let mut window = Window::at(file.bytes, position);
            let layout = file.layouts[window.fixed(width) as usize % 32];
            if has_positions && !matches!(layout, Layout::Unabbreviated | Layout::Other) {
                self.first_value = self.translator.function.insts.next_id();
            }
            let entry: Entry = match layout {
                Layout::Load { ty } => {
                    let (address, ty) = (self.earlier(window.vbr6()), window.fixed(ty));
                    let (Some(address), Some(access), true) =
                        (address, access(&mut window), window.held())
                    else {
                        break;
                    };
                    let loaded = self.translator.load(file.types.get(ty)?, address, access)?;
                    self.note_access();
                    loaded
                }
                Layout::Store => {
                    let (address, value) =
                        (self.earlier(window.vbr6()), self.earlier(window.vbr6()));
                    let (Some(address), Some(value), Some(access), true) =
                        (address, value, access(&mut window), window.held())
                    else {
                        break;
                    };
                    self.translator.store(value, address, access)?;
                    self.note_access();
                    self.instructions += 1;
                    position += window.used();
                    continue;
                }
                Layout::ElementAddress { flags, ty } => {
                    let (flags, ty, count) =
                        (window.fixed(flags), window.fixed(ty), window.fixed(6) as usize);
                    let (mut after, mut list) = (position + window.used(), [Operand::NONE; 4]);
                    let Some(list) = list.get_mut(..count).filter(|_| window.held()) else { break };
                    for operand in list.iter_mut() {
                        let Some(earlier) = self.earlier(read_vbr6(file.bytes, &mut after)) else {
                            return Ok(position);
                        };
                        *operand = earlier;
                    }
                    position = after - window.used();
                    let flags = Flags::IN_BOUNDS.when(flags & 1 != 0);
                    self.translator.element_address(file.types.get(ty)?, list, flags)?.into()
                }
                Layout::Binary { flags } => {
                    let (a, b) = (self.earlier(window.vbr6()), self.earlier(window.vbr6()));
                    let (code, flags) = (window.fixed(4), window.fixed(flags));
                    let (Some(a), Some(b), true) = (a, b, window.held()) else { break };
                    self.binary(a, b, code, flags)?
                }
                Layout::Cast { ty, flags } => {
                    let (a, ty) = (self.earlier(window.vbr6()), window.fixed(ty));
                    let (code, flags) = (window.fixed(4), window.fixed(flags));
                    let (Some(a), true) = (a, window.held()) else { break };
                    self.cast(a, ty, code, flags)?
                }
                Layout::Compare { flags } => {
                    let (a, b) = (self.earlier(window.vbr6()), self.earlier(window.vbr6()));
                    let (code, flags) = (window.fixed(6), window.fixed(flags));
                    let (Some(a), Some(b), true) = (a, b, window.held()) else { break };
                    self.compare(a, b, code, flags)?
                }
                Layout::Jump | Layout::Branch => {
                    let yes = Label(window.vbr6() as u32);
                    if let Layout::Branch = layout {
                        let (no, cond) = (Label(window.vbr6() as u32), self.earlier(window.vbr6()));
                        let (Some(cond), true) = (cond, window.held()) else { break };
                        self.translator.branch(cond, yes, no)?;
                    } else if window.held() {
                        self.translator.jump(yes);
                    } else {
                        break;
                    }
                    self.terminate()?;
                    position += window.used();
                    if !self.is_open {
                        break;
                    }
                    continue;
                }
                Layout::Unabbreviated => {
                    let (code, count) = (window.vbr6(), window.fixed(6) as usize);
                    let Some(operands) = operands.get_mut(..count).filter(|_| window.held()) else {
                        break;
                    };
                    position += window.used();
                    operands.fill_with(|| read_vbr6(file.bytes, &mut position));
                    self.record(code, operands)?;
                    if !self.is_open {
                        break;
                    }
                    continue;
                }
                Layout::Other => break,
            };
            self.instructions += 1;
            self.define(entry)?;
            position += window.used();
        }
        Ok(position)
    }
}
