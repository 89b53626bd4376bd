//! A function's locals, and what is known of each at the current instruction.
//!
//! At `O2` a local is a variable of the builder. At `O0` it is a stack slot, which a block reads
//! once and writes as it ends. No phis are needed then, and hardly a register lives across an edge.
//!
//! Structured control flow often shows that a local still holds a value that has been checked as an
//! address. What is known has been so on every path here: whatever was learnt after the first branch
//! to a label is forgotten at that label, and a loop starts with nothing, since its writes are yet to come.

use crate::wasm::types::ValType;
use crate::{Access, Builder, OptLevel, Type, Value, Variable};

/// The number of a block, in the order of the input.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(u32);

/// What a local holds.
#[derive(Clone, Copy)]
pub struct Contents {
    value: Value,
    /// An access that ends within this many bytes of it needs no check.
    pub checked: u32,
    /// Its sum with the memory's base, if the current block has made that.
    pub address: Option<Value>,
    /// The last block that used it.
    used: Time,
}

#[derive(Clone, Copy)]
enum Home {
    Variable(Variable),
    Slot(Value),
}

#[derive(Clone, Copy)]
struct Local {
    ty: ValType,
    /// It is made when it is first needed.
    home: Option<Home>,
    contents: Option<Contents>,
    /// Its slot lacks what the current block has written.
    is_dirty: bool,
    /// Every path here has written it.
    is_assigned: bool,
    /// It is read where it might not have been written.
    needs_zero: bool,
}

/// How to forget one thing.
#[derive(Clone, Copy)]
enum Undo {
    Contents,
    Checked(u32),
}

#[derive(Default)]
pub struct Locals {
    level: OptLevel,
    all: Vec<Local>,
    dirty: Vec<u32>,
    log: Vec<(Time, u32, Undo)>,
    /// Unlike the rest, these hold within loops too.
    assignments: Vec<(Time, u32)>,
    now: Time,
}

impl Locals {
    pub fn reset(&mut self, level: OptLevel) {
        self.all.clear();
        self.dirty.clear();
        self.log.clear();
        self.assignments.clear();
        (self.level, self.now) = (level, Time::default());
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn are_in_slots(&self) -> bool {
        self.level == OptLevel::O0
    }

    pub fn declare(&mut self, count: u32, ty: ValType) {
        let local = Local {
            ty,
            home: None,
            contents: None,
            is_dirty: false,
            is_assigned: false,
            needs_zero: false,
        };
        self.all.extend(std::iter::repeat_n(local, count as usize));
    }

    #[inline]
    pub fn get(&mut self, b: &mut Builder<'_>, index: u32) -> Value {
        let known = self.all[index as usize].contents;
        if let Some(contents) = known.filter(|contents| contents.used == self.now) {
            return contents.value;
        }
        let value = match (self.home(b, index), known) {
            (Home::Variable(_), Some(contents)) => contents.value,
            (Home::Variable(variable), None) => b.get(variable),
            (Home::Slot(slot), _) => {
                b.load_with(self.all[index as usize].ty.lower(), slot, 0, Access::ALIGNED)
            }
        };
        let local = &mut self.all[index as usize];
        let checked = known.map_or(0, |contents| contents.checked);
        local.contents = Some(Contents { value, checked, address: None, used: self.now });
        if known.is_none() {
            local.needs_zero |= !local.is_assigned;
            self.log.push((self.now, index, Undo::Contents));
        }
        value
    }

    #[inline]
    pub fn set(&mut self, b: &mut Builder<'_>, index: u32, value: Value) {
        if let Home::Variable(variable) = self.home(b, index) {
            b.set(variable, value);
        } else if !std::mem::replace(&mut self.all[index as usize].is_dirty, true) {
            self.dirty.push(index);
        }
        let contents = Contents { value, checked: 0, address: None, used: self.now };
        let local = &mut self.all[index as usize];
        local.contents = Some(contents);
        if !std::mem::replace(&mut local.is_assigned, true) {
            self.assignments.push((self.now, index));
        }
        self.log.push((self.now, index, Undo::Contents));
    }

    /// What is known of `value`, if the current block has found it in the local, and it is still there.
    #[inline]
    pub fn holding(&mut self, index: u32, value: Value) -> Option<&mut Contents> {
        let contents = self.all[index as usize].contents.as_mut();
        contents.filter(|contents| contents.value == value && contents.used == self.now)
    }

    /// Notes that accesses may end `checked` bytes past what the local holds.
    #[inline]
    pub fn note_check(&mut self, index: u32, checked: u32) {
        if let Some(contents) = &mut self.all[index as usize].contents {
            let old = std::mem::replace(&mut contents.checked, checked);
            self.log.push((self.now, index, Undo::Checked(old)));
        }
    }

    /// Comes before each jump or branch.
    #[inline]
    pub fn leave_block(&mut self, b: &mut Builder<'_>) {
        for &index in &self.dirty {
            let Local { home, contents, .. } = self.all[index as usize];
            if let (Some(Home::Slot(slot)), Some(contents)) = (home, contents) {
                b.store_with(contents.value, slot, 0, Access::ALIGNED);
            }
        }
    }

    #[inline]
    pub fn enter_block(&mut self) {
        self.dirty.drain(..).for_each(|index| self.all[index as usize].is_dirty = false);
        self.now = self.next_block();
    }

    pub fn next_block(&self) -> Time {
        Time(self.now.0 + 1)
    }

    pub fn forget_since(&mut self, time: Time) {
        while let Some((_, index)) = self.assignments.pop_if(|entry| entry.0 >= time) {
            self.all[index as usize].is_assigned = false;
        }
        self.forget_contents_since(time);
    }

    /// For the top of a loop.
    pub fn forget_contents(&mut self) {
        self.forget_contents_since(Time::default());
    }

    fn forget_contents_since(&mut self, time: Time) {
        while let Some((_, index, undo)) = self.log.pop_if(|entry| entry.0 >= time) {
            match (undo, &mut self.all[index as usize].contents) {
                (Undo::Checked(old), Some(contents)) => contents.checked = old,
                (_, contents) => *contents = None,
            }
        }
    }

    /// Gives the slots that need it their first value. Only the end of the function tells which those are.
    pub fn zero_slots(&self, b: &mut Builder<'_>) {
        let zero = b.constant(Type::I32, 0);
        for local in self.all.iter().filter(|local| local.needs_zero) {
            let Some(Home::Slot(slot)) = local.home else { continue };
            for offset in (0..local.ty.lower().bits() as i32 / 8).step_by(4) {
                b.store_with(zero, slot, offset, Access::ALIGNED);
            }
        }
    }

    #[inline]
    fn home(&mut self, b: &mut Builder<'_>, index: u32) -> Home {
        let in_slot = self.are_in_slots();
        let Local { ty, home, .. } = &mut self.all[index as usize];
        *home.get_or_insert_with(|| match in_slot {
            true => Home::Slot(b.stack_slot(ty.lower().bits() / 8, 4)),
            false => Home::Variable(b.variable(ty.lower())),
        })
    }
}
