//! The callee's side of a call: parameters, variadic arguments and the return.
//!
//! Arguments that the body reaches by address, the `byval` and variadic ones, must lie together in
//! memory. So the part of them that came in registers is stored just below the stack arguments.

use super::Calls;
use super::passing::OUTGOING;
use crate::abi::{self, Assigner, CORE_ARGUMENTS, Location, Returned, Words};
use crate::error::Error;
use crate::ir::{self, Align, Shape, ShapeKind, Slot, SlotClass, Type, Value};
use crate::machine::{Class, Detail, Inst, Op, PReg, Reg, RegSet, Role, SiteKind, SlotKind};
use crate::select::address::Place;
use crate::select::core::*;
use crate::table::Run;
use crate::target::Features;

/// What the function was called with.
#[derive(Default)]
pub struct Entry {
    /// For each part of the parameters.
    pub locations: Vec<Location>,
    shapes: Vec<Shape>,
    pub results: Vec<Location>,
    /// Holds the address for a result that is returned in memory.
    pub result_address: Option<Reg>,
    /// The stack that the named parameters take.
    pub stack_bytes: u32,
    /// The first core register after them.
    pub next_core: u32,
    /// The slot that starts at the first stack argument, once it is needed.
    stack: Option<Slot>,
    reads_variadic_arguments: bool,
    /// The variadic registers, for a `musttail` call that passes them on.
    forwarded: [Option<Reg>; CORE_ARGUMENTS as usize],
    /// No tail call writes to the stack arguments.
    stack_is_constant: bool,
    /// Holds the FPSCR of the code that a handler has interrupted.
    interrupted_status: Option<Reg>,
}

impl Entry {
    /// Whether the value of parameter `n` itself, and not what it points to, is at `location`.
    pub fn holds_value_at(&self, n: u32, location: Location) -> bool {
        self.locations[n as usize] == location
            && !matches!(self.shapes[n as usize].kind, ShapeKind::ByValue { .. })
    }
}

/// The offset of a core register's home from the stack pointer on entry.
fn home(reg: u32) -> i32 {
    -4 * (CORE_ARGUMENTS - reg) as i32
}

/// Whether the function is a handler that computes with floats, on a core that does not save the
/// FPU's status for it.
fn may_change_interrupted_status(function: &ir::Function) -> bool {
    let ir::Attributes { interrupt, target, naked, saves_float_state, .. } = function.attributes;
    interrupt.is_some()
        && !naked
        && target.has(Features::VFP2)
        && !target.has(Features::M_PROFILE)
        && (saves_float_state || function.types.iter().any(|ty| ty.is_float() || ty.is_vector()))
}

impl Calls<'_, '_> {
    pub fn classify_params(&mut self) {
        if self.source.attributes.interrupt.is_some()
            && self.target.is_thumb1()
            && !self.has(Features::M_PROFILE)
        {
            self.fail(Error::unsupported(
                "an interrupt handler in Thumb-1 code, which cannot return from one (compile it with -marm)",
            ));
        }
        let (source, entry) = (self.core.source, &mut self.state.entry);
        let mut assigner = Assigner::new(&source.signature, &self.core.target);
        let types = source.results.iter().copied();
        let returned =
            abi::classify_result(&source.signature, &self.core.target, types, &mut entry.results);
        entry.result_address = (returned != Returned::InRegisters).then(|| {
            assigner.reserve_result_address();
            self.core.out.new_var(Class::Core).into()
        });
        entry.locations.clear();
        entry.shapes.clear();
        for &shape in &source.shapes[source.signature.params] {
            let parts = &source.params[entry.shapes.len()..][..shape.parts as usize];
            assigner.argument(
                shape,
                parts.iter().map(|&part| source.ty(part)),
                &mut entry.locations,
            );
            entry.shapes.extend(parts.iter().map(|_| shape));
        }
        self.core.buffers.param_extensions.clear();
        self.core.buffers.param_extensions.extend(entry.shapes.iter().map(|shape| shape.extension));
        (entry.stack_bytes, entry.next_core) = (assigner.stack_bytes(), assigner.next_core());
        (entry.stack, entry.reads_variadic_arguments) = (None, false);
        entry.forwarded = Default::default();
        entry.stack_is_constant = true;
        entry.interrupted_status = may_change_interrupted_status(source)
            .then(|| self.core.out.new_var(Class::Core).into());
        let stack_bytes = entry.stack_bytes;
        if source.attributes.is_secure_entry {
            self.check_security_boundary(&source.signature, stack_bytes, returned);
        }
        if stack_bytes > 0 {
            self.state.entry.stack_is_constant = !self.has_tail_call_on_stack();
            self.leave_params_on_stack();
        }
    }

    /// Has each stack parameter of one register loaded where it is needed, and never spilled.
    fn leave_params_on_stack(&mut self) {
        for (n, &param) in self.source.params.iter().enumerate() {
            let entry = &self.state.entry;
            let Location::Words(Words { in_regs: 0, stack_offset, .. }) = entry.locations[n] else {
                continue;
            };
            let (ty, class) = (self.source.ty(param), self.class_of(self.source.ty(param)));
            let is_by_value = matches!(entry.shapes[n].kind, ShapeKind::ByValue { .. });
            if !entry.stack_is_constant
                || is_by_value
                || ty == Type::I1
                || class == Class::Quad
                || self.info(param).uses == 0
            {
                continue;
            }
            let place = self.incoming_stack().plus(stack_offset);
            let is_swapped = self.is_pair(ty) && self.target.is_big_endian();
            for word in self.words(param) {
                let op = if class == Class::Core { Op::Ldr } else { Op::Vldr };
                let remat = self
                    .addresses()
                    .access_at(op, place.plus(4 * u32::from(word.is_high() != is_swapped)));
                let reg = self.out.new_remat_var(class, remat).into();
                self.lend(word, reg);
            }
        }
    }

    /// The place of the first stack argument.
    pub(super) fn incoming_stack(&mut self) -> Place {
        let slot = self.state.entry.stack.unwrap_or_else(|| {
            self.core.add_slot(self.state.entry.stack_bytes, Align::DOUBLE, SlotKind::Incoming(0))
        });
        self.state.entry.stack = Some(slot);
        Place::new(Reg::slot(slot), 0, Align::DOUBLE)
    }

    fn incoming_at(&mut self, offset: i32) -> Place {
        self.incoming_stack().plus(offset as u32)
    }

    pub fn va_start(&mut self, list: Value) {
        let list = self.addresses().place(list, 0, ir::Access::plain(Align::WORD));
        let first = self.first_variadic_argument();
        self.memory().store_integer(first, list, 4);
    }

    /// Defines `value` as the stack pointer on entry, plus `offset`.
    pub fn call_frame_address(&mut self, value: Value, offset: Value) {
        let (result, offset, entry) = (self.def(value), self.reg(offset), self.incoming_stack());
        let entry = self.addresses().address_of(entry);
        self.put(result, binary(Op::Add, entry, offset));
    }

    fn first_variadic_argument(&mut self) -> Reg {
        let entry = &mut self.state.entry;
        entry.reads_variadic_arguments = true;
        let offset = if entry.next_core < CORE_ARGUMENTS {
            home(entry.next_core)
        } else {
            entry.stack_bytes as i32
        };
        let place = self.incoming_at(offset);
        self.addresses().address_of(place)
    }

    /// Passes on the registers that may hold this function's variadic arguments.
    pub(super) fn forward_variadic_registers(&mut self) {
        for n in self.state.entry.next_core..CORE_ARGUMENTS {
            let reg = self.state.entry.forwarded[n as usize].unwrap_or_else(|| self.temp());
            self.state.entry.forwarded[n as usize] = Some(reg);
            self.add_operand(reg, Role::Use, Some(PReg::r(n)));
        }
    }

    pub fn receive_params(&mut self) {
        // Each core register that goes to its home, and the variable that it comes in.
        let mut homeward = [None; CORE_ARGUMENTS as usize];
        if let Some(address) = self.state.entry.result_address {
            self.add_operand(address, Role::Def, Some(PReg::R0));
        }
        for (n, &param) in self.source.params.iter().enumerate() {
            let (location, shape) = (self.state.entry.locations[n], self.state.entry.shapes[n]);
            match location {
                _ if !self.is_wanted(param) => {}
                Location::Words(words) if matches!(shape.kind, ShapeKind::ByValue { .. }) => {
                    for reg in words.first_reg..words.first_reg + words.in_regs {
                        homeward[reg as usize] = Some(self.expect_in(PReg::r(reg)));
                    }
                }
                Location::Words(words) if words.in_regs < abi::words_in(self.source.ty(param)) => {
                    let rest = self.incoming_stack().plus(words.stack_offset);
                    self.expect(param, shape.extension, location, Some(rest));
                }
                _ => self.expect(param, shape.extension, location, None),
            }
        }
        for n in self.state.entry.next_core..CORE_ARGUMENTS {
            let forwarded = self.state.entry.forwarded[n as usize];
            if let Some(reg) = forwarded {
                self.add_operand(reg, Role::Def, Some(PReg::r(n)));
            }
            if self.state.entry.reads_variadic_arguments {
                homeward[n as usize] =
                    Some(forwarded.unwrap_or_else(|| self.expect_in(PReg::r(n))));
            }
        }
        self.emit_site(Op::Receive, SiteKind::Values, RegSet::EMPTY);
        if let Some(status) = self.state.entry.interrupted_status {
            self.put(status, with_number(Op::Vmrs, Reg::NONE, FPSCR));
        }
        for (n, reg) in (0..).zip(homeward) {
            let Some(reg) = reg else { continue };
            self.out.needs.pretend_bytes = self.out.needs.pretend_bytes.max(-home(n) as u32);
            let place = self.incoming_at(home(n));
            self.memory().store_integer(reg, place, 4);
        }
        self.assemble_arrivals();
        self.address_copied_params();
    }

    /// Points each `byval` parameter at its bytes.
    fn address_copied_params(&mut self) {
        for (n, &param) in self.source.params.iter().enumerate() {
            let entry = &self.state.entry;
            if let (ShapeKind::ByValue { size }, Location::Words(words)) =
                (entry.shapes[n].kind, entry.locations[n])
                && let Some(result) = self.wanted_reg(Word::low(param))
            {
                let align = entry.shapes[n].align;
                let offset = if words.in_regs > 0 {
                    home(words.first_reg)
                } else {
                    words.stack_offset as i32
                };
                let mut place = self.incoming_at(offset);
                if align > Align::DOUBLE {
                    // No caller aligns its arguments further than the stack is aligned.
                    let aligned = Place::new(
                        Reg::slot(self.add_slot(size, align, SlotKind::Local(SlotClass::Other))),
                        0,
                        align,
                    );
                    self.memory().copy_memory(aligned, place, size);
                    place = aligned;
                }
                let slot = place.base.as_slot();
                self.out.copied_params.extend(slot.map(|slot| (n as u32, slot, place.offset)));
                let address = self.addresses().address_of(place);
                self.put(result, copy(address));
            }
        }
    }

    pub fn ret(&mut self, values: Run<Value>) {
        let extension = self.source.signature.result.extension;
        for (n, &value) in self.source.lists[values].iter().enumerate() {
            match (self.state.entry.results[n], self.state.entry.result_address) {
                (Location::Words(words), Some(address)) => {
                    let align = Align::WORD.at_offset(words.stack_offset);
                    self.memory()
                        .store_value(value, Place::new(address, words.stack_offset as i32, align));
                }
                (location, _) => self.send(value, extension, location, OUTGOING),
            }
        }
        if let Some(status) = self.state.entry.interrupted_status {
            self.emit(Inst::new(Op::Vmsr, [Reg::NONE, Reg::NONE, status], Detail::Number(FPSCR)));
        }
        self.emit_site(Op::Return, SiteKind::Values, RegSet::EMPTY);
    }
}
