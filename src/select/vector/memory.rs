//! Loads and stores of vectors, lanes and structures, and table lookups.
//!
//! The allocator knows no lists, so one of several variables gets fixed registers. They rotate
//! through `d16`-`d31`, which lets neighbouring accesses keep their values where they are.

use super::Vectors;
use super::lanes::in_double;
use super::steps::Base;
use crate::ir::{self, Align, Element, NeonOp, Spread, Value};
use crate::machine::{
    Class, Detail, Inst, List, Marks, Op, PReg, Pick, Reg, RegKind, RegSet, Role, Var,
};
use crate::select::address::Place;
use crate::select::core::*;
use crate::target::Features;

/// How far a load may move to meet its user.
const REACH: usize = 16;

const LOADS: [Op; 4] = [Op::NeonLd1, Op::NeonLd2, Op::NeonLd3, Op::NeonLd4];
const STORES: [Op; 4] = [Op::NeonSt1, Op::NeonSt2, Op::NeonSt3, Op::NeonSt4];

fn list_of(count: u8, spread: Spread) -> List {
    let pick = match spread {
        Spread::Lane(n) => Pick(n),
        Spread::Repeated => Pick::REPEATED,
        Spread::Whole | Spread::Interleaved => Pick::ALL,
    };
    List { count, is_spaced: false, pick }
}

/// A structure access, with the strongest hint that `place` allows and its registers left open.
fn transfer(op: Op, members: u8, element: Element, list: List, place: Place) -> Inst {
    let fits = |&hint: &Align| list.access_bits(members, element.bits() / 8, hint).is_some();
    let hint = (0..=place.align.log2().min(5)).rev().filter_map(Align::from_log2).find(fits);
    let (element, align) = (data_type(element), hint.unwrap_or(Align::BYTE));
    Inst::new(
        op,
        [],
        Detail::Structure { element, list, align, writeback: false, volatile: place.volatile },
    )
}

impl Vectors<'_, '_> {
    /// One access to all of a D or Q register. If it `may_step`, it may take over a later sum.
    pub fn whole_access(
        &mut self,
        is_load: bool,
        bytes: u32,
        place: Place,
        may_step: bool,
    ) -> Inst {
        if bytes == 8 && place.align >= Align::WORD {
            return self.addresses().access_at(if is_load { Op::Vldr } else { Op::Vstr }, place);
        }
        // Whole bytes need no alignment on any core, and on little-endian are as good as any lanes.
        let op = if is_load { Op::NeonLd1 } else { Op::NeonSt1 };
        let list = list_of(bytes as u8 / 8, Spread::Whole);
        if may_step {
            return self.single_transfer(op, Element::U8, list, place);
        }
        Base { reg: self.addresses().address_of(place), step: None }.apply(transfer(
            op,
            1,
            Element::U8,
            list,
            place,
        ))
    }

    /// A `vld1` or `vst1` of one variable, which is left open.
    fn single_transfer(&mut self, op: Op, element: Element, list: List, place: Place) -> Inst {
        let bytes =
            if list.pick == Pick::ALL { 8 * u32::from(list.count) } else { element.bits() / 8 };
        self.stepping_base(place, bytes, true).apply(transfer(op, 1, element, list, place))
    }

    /// There is no offset in the instruction, so a sum that others need is best left whole.
    fn vector_place(
        &mut self,
        address: Value,
        offset: i32,
        access: ir::Access,
        bytes: u32,
    ) -> Place {
        let takes_offset = bytes == 8 && access.align >= Align::WORD;
        if takes_offset
            || offset != 0
            || self.source[address].is_constant()
            || self.is_sole_use(address)
        {
            return self.addresses().place(address, offset, access);
        }
        Place { volatile: access.volatile, ..Place::new(self.reg(address), 0, access.align) }
    }

    pub(super) fn load_vector(
        &mut self,
        result: Reg,
        value: Value,
        access: ir::Access,
        address: Value,
        offset: i32,
    ) {
        let bytes = self.source.ty(value).bytes();
        let place = self.vector_place(address, offset, access, bytes);
        let inst = self.whole_access(true, bytes, place, true);
        self.write(result, inst);
    }

    pub(super) fn store_vector(
        &mut self,
        value: Value,
        access: ir::Access,
        address: Value,
        offset: i32,
    ) {
        let bytes = self.source.ty(value).bytes();
        let (from, place) =
            (self.vector_reg(value), self.vector_place(address, offset, access, bytes));
        let inst = self.whole_access(false, bytes, place, true);
        self.put(from, inst);
    }

    /// Whether `value` is a load that the current instruction may do in its place.
    pub(super) fn may_move_load(&self, value: Value) -> bool {
        let is_harmless = |earlier: &&Value| self.source[**earlier].is_removable();
        matches!(self.source[value], ir::Inst::Load { access, .. } if access.is_plain())
            && self.is_sole_use(value)
            && self
                .earlier
                .iter()
                .rev()
                .take(REACH)
                .take_while(is_harmless)
                .any(|&load| load == value)
    }

    fn may_access_lane(&self, element: Element, align: Align) -> bool {
        !self.has(Features::STRICT_ALIGN) || 8 * align.bytes() >= element.bits()
    }

    /// Loads `scalar` straight into a lane, or every lane, if it is a load that may move here.
    pub(super) fn load_into_lanes(
        &mut self,
        result: Reg,
        doubles: u8,
        spread: Spread,
        scalar: Value,
    ) -> bool {
        let ir::Inst::Load { access, address, offset } = self.source[scalar] else { return false };
        let element = Element::of(self.source.ty(scalar), false);
        if !self.may_move_load(scalar) || !self.may_access_lane(element, access.align) {
            return false;
        }
        let place = self.vector_place(address, offset, access, 0);
        let inst = self.single_transfer(Op::NeonLd1, element, list_of(doubles, spread), place);
        self.write(result, inst.marked(Marks::KEEPS_REST.when(spread != Spread::Repeated)));
        true
    }

    /// Stores `scalar` straight from its lane, if it comes from one and that takes no more work.
    pub fn store_from_lane(
        &mut self,
        scalar: Value,
        access: ir::Access,
        address: Value,
        offset: i32,
    ) -> bool {
        let ir::Inst::ExtractLane { vector, lane } = self.source[scalar] else { return false };
        let (ty, element) = (self.source.ty(vector), Element::of(self.source.ty(scalar), false));
        if !access.is_plain()
            || !self.is_sole_use(scalar)
            || !self.may_access_lane(element, access.align)
        {
            return false;
        }
        let (double, n) = in_double(self.vector_reg(vector), ty, self.lane_number(lane));
        let place = self.vector_place(address, offset, access, 0);
        let list = list_of(1, Spread::Lane(n as u8));
        let inst = self.single_transfer(Op::NeonSt1, element, list, place);
        self.put(double, inst);
        true
    }

    /// A whole variable with the value, which an instruction may change if `role` says so.
    fn list_member(&mut self, value: Value, role: Role, result: Option<Value>) -> Reg {
        let class = self.class_of(self.source.ty(value));
        let member = match (role, result) {
            (Role::Use, _) | (_, None) => self.temp_of(class),
            (_, Some(result)) => self.def(result),
        };
        self.start_from(member, value);
        member
    }

    pub(super) fn structure_access(
        &mut self,
        value: Value,
        spread: Spread,
        element: Element,
        align: Align,
        args: &[Value],
    ) {
        let results = self.source.result_count(value);
        let (is_load, count) = (results > 0, results.max(args.len() - 1));
        let ty = self.source.ty(if is_load { value } else { args[1] });
        let role = match (is_load, spread) {
            (false, _) => Role::Use,
            (true, Spread::Lane(_)) => Role::Modify,
            (true, _) => Role::Def,
        };
        let members = if spread == Spread::Whole { 1 } else { count as u8 };
        let op = (if is_load { LOADS } else { STORES })[members as usize - 1];
        let (each, is_quad) = (ty.bits() / 64, ty.bits() == 128);
        let element = if spread == Spread::Whole { Element::U8 } else { element };
        let place = self.vector_place(args[0], 0, ir::Access::plain(align), 0);

        // Each step is the offset of its first D register, and its list.
        let lanes = (64 / element.bits()) as u8;
        let all = count as u8 * each as u8;
        let spaced =
            |spread| List { is_spaced: is_quad && count > 1, ..list_of(count as u8, spread) };
        let steps = match spread {
            Spread::Lane(n) => [Some((n / lanes, spaced(Spread::Lane(n % lanes)))), None],
            Spread::Whole if all > 4 => [0, all / 2].map(|at| Some((at, list_of(all / 2, spread)))),
            _ if all > 4 || spread == Spread::Repeated && is_quad && count > 1 => {
                [0, 1].map(|at| Some((at, spaced(spread))))
            }
            _ => [Some((0, list_of(all, spread))), None],
        };
        let advances = steps[1].is_some() && spread != Spread::Repeated;

        if let (1, [Some((at, list)), None]) = (count, steps) {
            let reg = match role {
                Role::Use => self.vector_reg(args[1]),
                Role::Modify => self.list_member(args[1], role, Some(value)),
                _ => self.def(value),
            };
            let is_partial = is_quad && list.count == 1;
            let reg = if is_partial { reg.with_part(super::half(at.into())) } else { reg };
            let inst = self.single_transfer(op, element, list, place);
            return self.put(reg, inst.marked(Marks::KEEPS_REST.when(role == Role::Modify)));
        }

        let regs: Vec<_> = (0..count)
            .map(|n| match role {
                Role::Def => self.def(value.nth(n)),
                _ => self.list_member(args[1 + n], role, Some(value.nth(n))),
            })
            .collect();
        let bytes = match spread {
            Spread::Whole | Spread::Interleaved => 8 * u32::from(all),
            _ => count as u32 * element.bits() / 8,
        };
        let mut base = self.stepping_base(place, bytes, false);
        if advances && base.step.is_none() {
            base.reg = self.make(copy(base.reg));
        }
        let is_changed = advances || base.step.is_some();
        self.add_operand(base.reg, if is_changed { Role::Modify } else { Role::Use }, None);
        let first = self.fix_list(&regs, role, each);
        self.sealed_clobbering(RegSet::EMPTY, |this| {
            let mut place = place;
            for (n, (at, list)) in steps.into_iter().flatten().enumerate() {
                let is_last = n == 1 || steps[1].is_none();
                let step = if is_last { base.step } else { advances.then_some(Reg::NONE) };
                let inst = Base { reg: Var(0).into(), step }
                    .apply(transfer(op, members, element, list, place));
                this.put(PReg::d(first + u32::from(at)).into(), inst);
                place = place.plus(if advances { 8 * u32::from(list.count) } else { 0 });
            }
        });
    }

    /// Adds `regs`, of `each` D registers, to the open site as one list. Gives its first D register.
    fn fix_list(&mut self, regs: &[Reg], role: Role, each: u32) -> u32 {
        let first = self.next_list(regs.len() as u32 * each);
        let kind = if each == 1 { RegKind::Double } else { RegKind::Quad };
        for (&reg, n) in regs.iter().zip(first / each..) {
            self.add_operand(reg, role, Some(PReg::new(kind, n)));
        }
        first
    }

    /// `args` is the table, and then the indices.
    pub(super) fn look_up(&mut self, value: Value, old: Option<Value>, args: &[Value]) {
        let (table, indices) = (&args[..args.len() - 1], self.vector_reg(args[args.len() - 1]));
        let (op, result) = (if old.is_some() { Op::NeonTbx } else { Op::NeonTbl }, self.def(value));
        let detail = Detail::structure(
            data_type(Element::U8),
            list_of(table.len() as u8, Spread::Whole),
            Align::BYTE,
        );
        let whole_table = match *table {
            [one] => Some(self.vector_reg(one)),
            [low, high] => Some(self.pair_as_quad(low, high)),
            _ => None,
        };
        if let Some(old) = old {
            self.start_from(result, old);
        }
        if let Some(table) = whole_table {
            return self.put(result, Inst::new(op, [Reg::NONE, table, indices], detail));
        }
        let indices = self.make_of(Class::Double, copy(indices));
        let regs: Vec<_> =
            table.iter().map(|&part| self.list_member(part, Role::Use, None)).collect();
        self.add_operand(result, if old.is_some() { Role::Modify } else { Role::Def }, None);
        self.add_operand(indices, Role::Use, None);
        let first = PReg::d(self.fix_list(&regs, Role::Use, 1));
        let inst = Inst::new(op, [Var(0).into(), first.into(), Var(1).into()], detail);
        self.sealed_clobbering(RegSet::EMPTY, |this| this.emit(inst));
    }

    fn pair_as_quad(&mut self, low: Value, high: Value) -> Reg {
        let whole = |value, n| {
            let of = self.operation_of(self.uncast(value))?;
            (of.op == NeonOp::Half && of.number == n).then_some(of.operands[0])
        };
        if let Some(quad) = whole(low, 0).filter(|&quad| whole(high, 1) == Some(quad)) {
            return self.vector_reg(quad);
        }
        let quad = self.temp_of(Class::Quad);
        self.join(quad, [low, high]);
        quad
    }
}
