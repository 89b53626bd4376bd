//! What the honoured kinds of metadata mean, in whichever form they were read.

use super::header::Header;
use super::vocabulary::{self, Attachment, Class, Flag, Named, refusal};
use crate::error::{Error, Result};
use crate::ir::{Annotations, Associate, FunctionRecord, RecordField, StringSection, SymbolId};
use crate::target::Endian;

/// The longest list that is read within another. Lists can be shared, so with no limit a small
/// file could stand for a vast tree.
pub const MAX_INNER_OPERANDS: usize = 64;

/// A piece of metadata, to the depth that its kind needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    String(Vec<u8>),
    Integer { value: u64, bits: u32 },
    Global(SymbolId),
    List(Vec<Node>),
    Other,
}

impl Node {
    /// A list, the lists in it, and what those hold.
    pub const DEPTH: u32 = 2;

    fn operands(&self) -> &[Self] {
        if let Self::List(operands) = self { operands } else { &[] }
    }

    fn text(&self) -> Option<&[u8]> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    fn number(&self) -> Option<u64> {
        if let Self::Integer { value, .. } = *self { Some(value) } else { None }
    }
}

/// The module flags that matter.
#[derive(Clone, Copy, Debug, Default)]
pub struct ModuleFlags {
    pub is_pic: bool,
    pub is_pie: bool,
    pub wchar_size: Option<u8>,
    pub min_enum_size: Option<u8>,
    pub dwarf_version: u16,
    /// Of the debug metadata. LLVM drops it unless this is 3.
    pub debug_version: u64,
    /// The stack protector's secret lies `guard_offset` bytes from the thread pointer.
    pub has_thread_guard: bool,
    pub guard_offset: i32,
    /// `-fsemantic-interposition`: an exported definition may be replaced when the program is loaded.
    pub has_interposition: bool,
}

impl ModuleFlags {
    fn set(&mut self, key: &[u8], value: &Node) -> Result<()> {
        let (number, text) = (value.number().unwrap_or(0), value.text().unwrap_or_default());
        let flag = match vocabulary::flag(key) {
            Some(Class::Honoured(flag)) => flag,
            Some(Class::Refused) if number != 0 => return Err(refusal("module flag", key)),
            _ => return Ok(()),
        };
        match (flag, text) {
            (Flag::Pic, _) => self.is_pic = number != 0,
            (Flag::Interposition, _) => self.has_interposition = number != 0,
            (Flag::Pie, _) => self.is_pie = number != 0,
            (Flag::DwarfVersion, _) => self.dwarf_version = number as u16,
            (Flag::DebugVersion, _) => self.debug_version = number,
            (Flag::WideCharSize, _) => self.wchar_size = u8::try_from(number).ok(),
            (Flag::EnumSize, _) => self.min_enum_size = u8::try_from(number).ok(),
            (Flag::Guard, b"tls") => self.has_thread_guard = true,
            (Flag::GuardOffset, _) => self.guard_offset = number as i32,
            (Flag::Guard, b"global")
            | (Flag::GuardSymbol, b"__stack_chk_guard")
            | (Flag::Abi, b"" | b"aapcs" | b"aapcs-linux" | b"aapcs-vfp")
            | (Flag::ExceptionModel, b"arm" | b"default" | b"none") => {}
            _ => return Err(refusal("module flag", &[key, text].join(&b'='))),
        }
        Ok(())
    }
}

impl Header {
    /// Takes in the metadata called `name`. `read` is called only if its operands matter.
    pub fn add_named_metadata(
        &mut self,
        name: &[u8],
        read: impl FnOnce(&Self) -> Vec<Node>,
    ) -> Result<()> {
        let class = vocabulary::named_metadata(name).unwrap_or(Class::Hint);
        match class.accept("metadata", name)? {
            None | Some(Named::CompileUnits) => {}
            Some(Named::Flags) => {
                for flag in read(self) {
                    if let [_, Node::String(key), value] = flag.operands() {
                        self.flags.set(key, value)?;
                    }
                }
            }
            Some(Named::Strings(section)) => {
                let (nodes, mut bytes) = (read(self), Vec::new());
                for text in nodes.iter().flat_map(Node::operands).filter_map(Node::text) {
                    bytes.extend(text.iter().chain(&[0]));
                }
                if !bytes.is_empty() {
                    self.strings.push((section, bytes));
                    // The two forms list named metadata in the same order, but people may not.
                    self.strings.sort_by_key(|(section, _)| *section as u8);
                }
            }
        }
        Ok(())
    }

    /// rustc asks LLVM for traps by an option, of which the module shows nothing but its maker.
    pub fn is_from_rustc(&self) -> bool {
        let is_rustc = |(section, text): &(StringSection, Vec<u8>)| {
            *section == StringSection::Comment && text.starts_with(b"rustc version")
        };
        self.strings.iter().any(is_rustc)
    }
}

impl Attachment {
    /// The meaning of `!name`, unless it is a hint.
    #[inline]
    pub fn named(name: &[u8]) -> Option<Self> {
        if let Some(Class::Honoured(kind)) = vocabulary::attachment(name) {
            Some(kind)
        } else {
            None
        }
    }

    /// Whether, on a global, it goes into [`Annotations`].
    pub fn annotates(self) -> bool {
        !matches!(self, Self::Debug | Self::Profile | Self::AliasClass)
    }

    pub fn annotate(
        self,
        node: &Node,
        endian: Endian,
        annotations: &mut Annotations,
    ) -> Result<()> {
        match (self, node.operands()) {
            (Self::Associated, &[Node::Global(symbol)]) => {
                annotations.associate = Some(Associate::Symbol(symbol));
            }
            (Self::Associated, _) => annotations.associate = Some(Associate::Deleted),
            (Self::Exclude, _) => annotations.is_excluded = true,
            (Self::SectionPrefix, [_, Node::String(name)]) => {
                annotations.temperature = name.clone()
            }
            (Self::Prefix, words) => {
                for word in words {
                    let word = word.number().ok_or_else(|| malformed("a function's type"))? as u32;
                    let is_big = endian == Endian::Big;
                    annotations.prefix.extend(if is_big {
                        word.to_be_bytes()
                    } else {
                        word.to_le_bytes()
                    });
                }
            }
            (Self::PcSections, operands) => add_pc_records(operands, &mut annotations.records)?,
            (Self::SectionPrefix, _) => return Err(malformed("`!section_prefix`")),
            _ => {}
        }
        Ok(())
    }
}

#[cold]
pub fn pc_sections_on_an_instruction() -> Error {
    Error::unsupported("`!pcsections` on an instruction")
}

#[cold]
fn malformed(what: &str) -> Error {
    Error::invalid(format!("the metadata of {what} is malformed"))
}

/// Each section's name may end in `!C`, for ULEB128 numbers, and be followed by a list of constants.
fn add_pc_records(operands: &[Node], records: &mut Vec<FunctionRecord>) -> Result<()> {
    let mut is_compressed = false;
    for operand in operands {
        if let Node::String(name) = operand {
            let mut halves = name.splitn(2, |&letter| letter == b'!');
            let section = halves.next().unwrap_or_default().to_vec();
            is_compressed = halves.next().is_some_and(|options| options.contains(&b'C'));
            let fields = vec![RecordField::RelativeStart, RecordField::Length { is_compressed }];
            records.push(FunctionRecord { section, is_loaded: true, fields });
            continue;
        }
        let (Node::List(constants), Some(record)) = (operand, records.last_mut()) else {
            return Err(malformed("`!pcsections`"));
        };
        for constant in constants {
            record.fields.push(match *constant {
                Node::Integer { value, bits: 9..=64 } if is_compressed => {
                    RecordField::Compressed(value)
                }
                Node::Integer { value, bits: bits @ (1..=16 | 32 | 64) } => {
                    RecordField::Number { value, bytes: bits.div_ceil(8) as u8 }
                }
                _ => {
                    return Err(Error::unsupported(
                        "a constant in `!pcsections` that is no plain integer",
                    ));
                }
            });
        }
    }
    Ok(())
}
