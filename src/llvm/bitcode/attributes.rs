//! Attribute groups, each for one parameter, result or function, and the lists that combine them.

use foldhash::HashMap;

use super::codes::{Fields, letters, unknown};
use super::stream::{Cursor, Record, corrupt};
use super::types::TypeTable;
use crate::error::Result;
use crate::llvm::attributes::{AttributeList, AttributesId, Group, Passing};
use crate::llvm::header::Header;
use crate::llvm::limits::{MAX_PARAMETERS, exceeded};
use crate::llvm::vocabulary::{self, KEYWORDS, Keyword};

#[derive(Clone, Copy, Debug)]
enum Meaning {
    Function(AttributesId),
    /// Place 0 is the result, and the parameters follow.
    Passing(u64, Passing),
}

#[derive(Debug, Default)]
pub struct AttributeTable {
    groups: HashMap<u64, Meaning>,
    lists: Vec<AttributeList>,
}

impl AttributeTable {
    /// Lists are numbered from 1. Number 0 is the empty one.
    #[inline]
    pub fn list(&self, number: u64) -> Result<AttributeList> {
        let Some(index) = number.checked_sub(1) else { return Ok(AttributeList::default()) };
        self.lists.get(index as usize).copied().ok_or_else(|| corrupt("an unknown attribute list"))
    }

    pub fn read_groups(
        &mut self,
        mut cursor: Cursor,
        types: &TypeTable,
        header: &mut Header,
    ) -> Result<()> {
        let mut record = Record::default();
        while cursor.next_record(&mut record)?.is_some() {
            let mut fields = Fields(&record.operands);
            let (number, place) = (fields.take()?, fields.take()?);
            let (mut group, mut passing) = (Group::default(), Passing::default());
            while !fields.is_empty() {
                read_attribute(&mut fields, &mut group, &mut passing, types, header)?;
            }
            let meaning = match place {
                0xffff_ffff => Meaning::Function(header.groups.add(group)),
                _ if passing == Passing::default() => continue,
                _ => Meaning::Passing(place, passing),
            };
            self.groups.insert(number, meaning);
        }
        Ok(())
    }

    pub fn read_lists(&mut self, mut cursor: Cursor, header: &mut Header) -> Result<()> {
        let mut record = Record::default();
        while cursor.next_record(&mut record)?.is_some() {
            let (mut list, first) = (AttributeList::default(), header.passings.len());
            for meaning in record.operands.iter().filter_map(|number| self.groups.get(number)) {
                match *meaning {
                    Meaning::Function(id) => {
                        (list.group, list.traits) = (id, header.groups[id].traits)
                    }
                    Meaning::Passing(0, passing) => list.result = passing,
                    Meaning::Passing(place, _)
                        if place.saturating_add(first as u64) > MAX_PARAMETERS.into() =>
                    {
                        return Err(exceeded("parameters in lists of attributes", MAX_PARAMETERS));
                    }
                    Meaning::Passing(place, passing) => {
                        let end = first + place as usize;
                        if header.passings.len() < end {
                            header.passings.resize(end, Passing::default());
                        }
                        header.passings[end - 1] = passing;
                    }
                }
            }
            self.lists.push(AttributeList { params: header.passings.since(first), ..list });
        }
        Ok(())
    }
}

fn read_attribute(
    fields: &mut Fields,
    group: &mut Group,
    passing: &mut Passing,
    types: &TypeTable,
    header: &Header,
) -> Result<()> {
    let (key, value) = match fields.take()? {
        0 | 5 => (fields.take()?, 0),
        1 | 6 => (fields.take()?, fields.take()?),
        3 => return group.add_string(&string(fields)?, b""),
        4 => return group.add_string(&string(fields)?, &string(fields)?),
        7 => {
            let (key, bits) = (fields.take()?, fields.take()?);
            skip_range(fields, bits)?;
            (key, 0)
        }
        8 => {
            let (key, count, bits) = (fields.take()?, fields.take()?, fields.take()?);
            (0..count).try_for_each(|_| skip_range(fields, bits))?;
            (key, 0)
        }
        form => return Err(unknown("attribute form", form)),
    };
    let name = usize::try_from(key).ok().and_then(|key| KEYWORDS.get(key.checked_sub(1)?));
    let (name, class) = name
        .and_then(|name| Some((name, vocabulary::keyword(name)?)))
        .ok_or_else(|| unknown("attribute", key))?;
    match class.accept("attribute", name)? {
        Some(keyword @ (Keyword::ByValue | Keyword::ElementType)) => {
            passing.add_typed(keyword, types.get(value)?, &header.types)?;
        }
        Some(keyword) => {
            group.add(keyword, value);
            passing.add(keyword, value);
        }
        None => {}
    }
    Ok(())
}

fn string(fields: &mut Fields) -> Result<Vec<u8>> {
    let length = fields.0.iter().take_while(|&&letter| letter != 0).count();
    let text = letters(fields.take_many(length as u64)?).collect();
    fields.take()?;
    Ok(text)
}

/// Passes over the two bounds of a range of integers of `bits` bits.
pub fn skip_range(fields: &mut Fields, bits: u64) -> Result<()> {
    let words = match bits {
        ..=64 => 2,
        _ => fields.take().map(|counts| (counts & 0xffff_ffff) + (counts >> 32))?,
    };
    fields.take_many(words).map(drop)
}
