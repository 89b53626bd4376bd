//! Copies the body of one function into another: to inline it, or to leave behind what edits have
//! made garbage.

use foldhash::HashMap;

use super::{Binding, DebugOperand, DebugValues, DebugVariable, SlotVariable};
use super::{Block, Call, Case, Cfg, Function, Incoming, InlinedLoc, Inst, Signature, Slot};
use super::{Point, SourceLoc, Value};
use crate::table::{Id, Table};

/// What each value, block and slot of the source has become.
#[derive(Default)]
pub struct Copier {
    values: Table<Value, Value>,
    blocks: Table<Block, Block>,
    slots: Table<Slot, Slot>,
    phis: Vec<Value>,
    /// The position of the call that is being inlined. `None` keeps positions as they are.
    call_loc: Option<SourceLoc>,
    locs: HashMap<SourceLoc, SourceLoc>,
    /// The last binding before that call.
    call_binding: Option<Binding>,
    /// Empty if the source's variables are left behind.
    bindings: Table<Binding, Binding>,
    variables: Table<DebugVariable, DebugVariable>,
    /// The copy's bindings from here on still have the source's operands.
    first_binding: usize,
}

/// How many bindings inlining may bring in for each value. Calls that fold away would else add up without end.
const BINDINGS_PER_VALUE: usize = 8;
const SPARE_BINDINGS: usize = 4096;

impl Copier {
    /// Makes `copy` the same function as `source`, with its values and blocks numbered in order.
    /// Slots keep their numbers, and those that nothing uses lose their size.
    pub fn compact(&mut self, source: &Function, cfg: &Cfg, copy: &mut Function) {
        copy.reset_like(source);
        copy.debug = source.debug.as_ref().map(|_| Box::default());
        self.start(source, None, copy);
        copy.signature = copy_signature(source, copy, source.signature);
        for &param in &source.params {
            self.values[param] = copy.make(source[param], source.ty(param));
            copy.params.push(self.values[param]);
        }
        self.copy_blocks(source, &cfg.order, copy);
        self.finish_variables(source, copy);
        for &(number, block) in &source.labels {
            if self.blocks[block] == Block::NONE {
                self.blocks[block] = copy.add_exit(Inst::Unreachable, SourceLoc::NONE);
            }
            copy.labels.push((number, self.blocks[block]));
        }
        copy.labels.sort_unstable_by_key(|&(number, block)| (block, number));
        for slot in source.slots.ids().filter(|&slot| self.slots[slot] == Slot::NONE) {
            // A debugger may show a variable that unoptimised code never uses.
            if source.attributes.optimizes() {
                copy.free_slot(slot);
            }
        }
    }

    /// Adds the blocks of a compact `callee` to `caller`, with `arguments` for its parameters.
    /// The new blocks and slots come last, the copy of the entry block first.
    pub fn inline(
        &mut self,
        callee: &Function,
        arguments: &[Value],
        call_loc: SourceLoc,
        caller: &mut Function,
    ) {
        self.start_inlining(callee, arguments, call_loc, caller);
        let blocks: Vec<Block> = callee.blocks.ids().collect();
        self.copy_blocks(callee, &blocks, caller);
        self.finish_variables(callee, caller);
    }

    /// Puts the one block of `callee`, but for its terminator, before the call at `point`.
    pub fn inline_block(
        &mut self,
        callee: &Function,
        arguments: &[Value],
        point: Point,
        caller: &mut Function,
    ) {
        self.start_inlining(callee, arguments, caller.loc(caller.at(point)), caller);
        let body = callee.body(Block::ENTRY);
        for &value in &body[..body.len() - 1] {
            let copy = self.copy_instruction(callee, value, caller);
            caller.place(point, copy);
        }
        self.finish_variables(callee, caller);
    }

    fn start_inlining(
        &mut self,
        callee: &Function,
        arguments: &[Value],
        call_loc: SourceLoc,
        caller: &Function,
    ) {
        self.start(callee, Some(call_loc), caller);
        for (&param, &argument) in callee.params.iter().zip(arguments) {
            self.values[param] = argument;
        }
    }

    fn start(&mut self, source: &Function, call_loc: Option<SourceLoc>, copy: &Function) {
        self.values.reset(source.insts.len(), Value::NONE);
        self.blocks.reset(source.blocks.len(), Block::NONE);
        self.slots.reset(source.slots.len(), Slot::NONE);
        (self.call_loc, self.call_binding) = call_loc.map(|loc| copy.split_loc(loc)).unzip();
        self.bindings.clear();
        self.variables.clear();
        if let (Some(own), Some(others)) = (&source.debug, &copy.debug) {
            self.first_binding = others.bindings.len();
            let has_room =
                self.first_binding < SPARE_BINDINGS + BINDINGS_PER_VALUE * copy.insts.len();
            if has_room && self.call_loc != Some(SourceLoc::NONE) {
                self.bindings.reset(own.bindings.len(), Binding::NONE);
                self.variables.reset(own.variables.len(), DebugVariable::NONE);
            }
        }
        if !self.locs.is_empty() {
            self.locs = HashMap::default();
        }
    }

    /// Each of `blocks` comes after its dominators.
    fn copy_blocks(&mut self, source: &Function, blocks: &[Block], copy: &mut Function) {
        for &block in blocks {
            self.blocks[block] = copy.add_block();
        }
        for &block in blocks {
            copy.reopen(self.blocks[block]);
            for &value in source.body(block) {
                let new = self.copy_instruction(source, value, copy);
                copy.append(new);
            }
        }
        // Only a phi can use what is defined after it.
        while let Some(phi) = self.phis.pop() {
            let Inst::Phi(incoming) = source[phi] else { continue };
            let start = copy.incoming.len();
            for entry in &source.incoming[incoming] {
                let from = self.blocks[entry.from];
                if from != Block::NONE {
                    let value = self.operand(source, entry.value, copy);
                    copy.incoming.push(Incoming { from, value });
                }
            }
            copy.insts[self.values[phi]] = Inst::Phi(copy.incoming.since(start));
        }
    }

    #[inline]
    fn copy_instruction(&mut self, source: &Function, value: Value, copy: &mut Function) -> Value {
        let mut inst = source[value];
        match &mut inst {
            Inst::Phi(_) => self.phis.push(value),
            Inst::Call { args, .. }
            | Inst::Intrinsic { args, .. }
            | Inst::Asm { args, .. }
            | Inst::Return(args) => {
                // A constant vector takes room in the same pool, so those come first.
                source.lists[*args].iter().for_each(|&arg| _ = self.operand(source, arg, copy));
                *args = copy.lists.add(source.lists[*args].iter().map(|&arg| self.values[arg]));
            }
            inst => inst.map_own_operands(|operand| self.operand(source, operand, copy)),
        }
        self.copy_details(source, &mut inst, copy);

        let new = copy.make(inst, source.ty(value));
        self.values[value] = new;
        for n in 1..source.result_count(value) {
            let extra = value.nth(n);
            self.values[extra] = copy.make(Inst::Extra { of: new }, source.ty(extra));
        }
        copy.set_alias_class(new, source.alias_class(value));
        let loc = self.loc(source, source.loc(value), copy);
        if loc != SourceLoc::NONE {
            copy.set_loc(new, loc);
        }
        new
    }

    /// Copies all that `inst` refers to but its operands.
    #[inline]
    fn copy_details(&mut self, source: &Function, inst: &mut Inst, copy: &mut Function) {
        match inst {
            Inst::Call { call, .. } => {
                let original = source.calls[*call];
                let signature = copy_signature(source, copy, original.signature);
                *call = copy.calls.add(Call { signature, ..original });
            }
            Inst::Asm { asm, .. } => *asm = copy.asms.add(source.asms[*asm].clone()),
            Inst::Lifetime { slot, .. } => *slot = self.slot(source, *slot, copy),
            Inst::LandingPad(clauses) => {
                *clauses = copy.clauses.add(source.clauses[*clauses].iter().cloned());
            }
            Inst::Jump(to) => *to = self.blocks[*to],
            Inst::Branch { yes: a, no: b, .. } | Inst::Invoke { normal: a, pad: b } => {
                (*a, *b) = (self.blocks[*a], self.blocks[*b]);
            }
            Inst::Switch { cases, .. }
            | Inst::IndirectJump { targets: cases, .. }
            | Inst::AsmJump { targets: cases } => {
                let start = copy.cases.len();
                for &case in &source.cases[*cases] {
                    let key = match case.key {
                        Value::NONE => Value::NONE,
                        key => self.operand(source, key, copy),
                    };
                    copy.cases.push(Case { key, to: self.blocks[case.to], ..case });
                }
                *cases = copy.cases.since(start);
            }
            _ => {}
        }
    }

    /// What `value` has become. A constant is copied when it is first asked for.
    #[inline]
    pub fn operand(&mut self, source: &Function, value: Value, copy: &mut Function) -> Value {
        match self.values[value] {
            Value::NONE => self.copy_constant(source, value, copy),
            copied => copied,
        }
    }

    fn copy_constant(&mut self, source: &Function, value: Value, copy: &mut Function) -> Value {
        let mut inst = source[value];
        assert!(inst.is_constant(), "a definition does not dominate its use");
        match &mut inst {
            Inst::WideConst(words) => *words = copy.words.add(source.words[*words].iter().copied()),
            Inst::ConstVector(lanes) => {
                let old = &source.lists[*lanes];
                old.iter().for_each(|&lane| _ = self.operand(source, lane, copy));
                *lanes = copy.lists.add(old.iter().map(|&lane| self.values[lane]));
            }
            Inst::SlotAddress { slot, .. } => *slot = self.slot(source, *slot, copy),
            _ => {}
        }
        self.values[value] = copy.make(inst, source.ty(value));
        self.values[value]
    }

    fn slot(&mut self, source: &Function, slot: Slot, copy: &mut Function) -> Slot {
        if self.slots[slot] == Slot::NONE {
            let is_inlined = self.call_loc.is_some();
            self.slots[slot] = if is_inlined { copy.slots.add(source.slots[slot]) } else { slot };
        }
        self.slots[slot]
    }

    #[inline]
    fn loc(&mut self, source: &Function, loc: SourceLoc, copy: &mut Function) -> SourceLoc {
        let (position, binding) = source.split_loc(loc);
        let position = self.position(source, position, copy);
        if copy.debug.is_none() {
            return position;
        }
        let binding = self.binding(source, binding, copy);
        debug_values(copy).bound_loc(position, binding)
    }

    /// Copies a binding, and those before it.
    fn binding(&mut self, source: &Function, mut binding: Binding, copy: &mut Function) -> Binding {
        let mut uncopied = Vec::new();
        while let (Some(&Binding::NONE), Some(debug)) =
            (self.bindings.get(binding.index()), &source.debug)
        {
            uncopied.push((binding, debug.bindings[binding]));
            binding = debug.bindings[binding].parent;
        }
        let known = self.bindings.get(binding.index()).copied();
        let mut last = known.or(self.call_binding).unwrap_or(Binding::NONE);
        for (binding, data) in uncopied.into_iter().rev() {
            let variable = self.variable(source, data.variable, copy);
            last = debug_values(copy).bind(last, variable, data.meaning);
            self.bindings[binding] = last;
        }
        last
    }

    fn variable(
        &mut self,
        source: &Function,
        variable: DebugVariable,
        copy: &mut Function,
    ) -> DebugVariable {
        if let (DebugVariable::NONE, Some(debug)) = (self.variables[variable], &source.debug) {
            let mut data = debug.variables[variable];
            data.call = self.position(source, data.call, copy);
            self.variables[variable] = debug_values(copy).variables.add(data);
        }
        self.variables[variable]
    }

    /// An operand of a binding need not come before the instructions that have it, so this is last.
    fn finish_variables(&mut self, source: &Function, copy: &mut Function) {
        let Some(own) = source.debug.as_ref().filter(|_| !self.variables.is_empty()) else {
            return;
        };
        for home in &own.in_slots {
            if self.slots[home.slot] != Slot::NONE {
                let variable = self.variable(source, home.variable, copy);
                let home = SlotVariable { variable, slot: self.slots[home.slot], ..*home };
                debug_values(copy).in_slots.push(home);
            }
        }
        for binding in debug_values(copy).bindings.iter_mut().skip(self.first_binding) {
            let is_copied = |value: Value| self.values[value] != Value::NONE;
            let operand = match source.salvage(binding.meaning.operand, is_copied) {
                DebugOperand::Value { value, addend, width } => {
                    DebugOperand::Value { value: self.values[value], addend, width }
                }
                DebugOperand::SlotAddress { slot, offset } => match self.slots[slot] {
                    Slot::NONE => DebugOperand::Unknown,
                    slot => DebugOperand::SlotAddress { slot, offset },
                },
                operand => operand,
            };
            binding.meaning = binding.meaning.with(operand);
        }
    }

    #[inline]
    fn position(&mut self, source: &Function, loc: SourceLoc, copy: &mut Function) -> SourceLoc {
        match self.call_loc {
            None => loc,
            Some(call) if call == SourceLoc::NONE || loc == SourceLoc::NONE => call,
            Some(call) => self.inlined_loc(source, loc, call, copy),
        }
    }

    /// Copies the chain of inlined calls around `loc`, and puts `call` around that.
    fn inlined_loc(
        &mut self,
        source: &Function,
        loc: SourceLoc,
        mut call: SourceLoc,
        copy: &mut Function,
    ) -> SourceLoc {
        let mut uncopied = Vec::new();
        for link in std::iter::successors(Some(loc), |&loc| Some(source.inlined_loc(loc)?.call)) {
            if let Some(&copied) = self.locs.get(&link) {
                call = copied;
                break;
            }
            uncopied.push(link);
        }
        for &link in uncopied.iter().rev() {
            let own = InlinedLoc { function: source.symbol, loc: link, call };
            let origin = source.inlined_loc(link).unwrap_or(own);
            call = copy.add_inlined_loc(InlinedLoc { call, ..origin });
            self.locs.insert(link, call);
        }
        call
    }
}

fn debug_values(function: &mut Function) -> &mut DebugValues {
    function.debug.get_or_insert_default()
}

fn copy_signature(source: &Function, copy: &mut Function, signature: Signature) -> Signature {
    let params = copy.shapes.add(source.shapes[signature.params].iter().copied());
    Signature { params, ..signature }
}
