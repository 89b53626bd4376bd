//! Alias analysis: which instructions may read or write a piece of memory.
//!
//! Two accesses are told apart by their offsets from one base, by the objects that their addresses
//! point into, or by their [`AliasClass`]es. An object is *private* if its address never escapes:
//! then nothing reaches it but the addresses that are plainly derived from it.
//!
//! The answers stay right while a pass replaces values and makes new ones. A pass must not add an
//! instruction that writes memory, though it may turn one such into another.

use crate::ir::{
    AliasClass, Align, BinaryOp, Block, Cfg, Effects, Flags, Function, Inst, Intrinsic,
};
use crate::ir::{ListOp, Loop, Ordering, Origin, Slot, SymbolId, Type, Value};
use crate::opt::program::Program;
use crate::table::{Id, Run, Table, bit_set};

/// How many steps are taken to trace a pointer back.
const MAX_TRACE: usize = 12;
/// The size of an access whose length is not known.
const UNBOUNDED: u32 = 1 << 31;

/// What a pointer points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Slot(Slot),
    Global(SymbolId),
    /// Whatever this parameter points into.
    Param(u32),
    /// What a call like `malloc` has made.
    Allocation(Value),
    /// Any object that is not private.
    Unknown,
    /// Any object at all.
    Any,
}

bit_set! {
    /// What a function does with an object.
    Usage(u8);
    READ = 0,
    WRITTEN = 1,
    ESCAPES = 2,
    /// Its address is given to a callee that does not keep it.
    LENT = 3,
}

/// Consecutive bytes of memory.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    pub object: Object,
    /// What `offset` counts from. `Value::NONE` is the start of a slot or a global.
    pub base: Value,
    pub offset: i32,
    pub size: u32,
    pub class: AliasClass,
}

impl Location {
    pub fn of_slot(function: &Function, slot: Slot) -> Self {
        let (object, size) = (Object::Slot(slot), function.slots[slot].size);
        Self { object, base: Value::NONE, offset: 0, size, class: AliasClass::ANY }
    }

    #[inline]
    pub fn has_base_of(&self, other: &Self) -> bool {
        self.base == other.base && (self.base != Value::NONE || self.object == other.object)
    }

    /// How far into this one `other` starts, if they have one base.
    #[inline]
    fn distance_to(&self, other: &Self) -> u32 {
        other.offset.wrapping_sub(self.offset) as u32
    }

    /// Whether every byte of `other` is sure to be one of these.
    pub fn covers(&self, other: &Self) -> bool {
        let end = u64::from(self.distance_to(other)) + u64::from(other.size);
        self.has_base_of(other) && self.size != UNBOUNDED && end <= self.size.into()
    }
}

#[derive(Default)]
pub struct Aliases {
    objects: Table<Value, Object>,
    slots: Table<Slot, Usage>,
    params: Vec<Usage>,
    /// Each use of a global, in no order.
    pub globals: Vec<(SymbolId, Usage)>,
    /// A pass has hidden where some pointer into a private global goes, as `umin` does.
    loses_private_global: bool,
    /// The instructions that may write memory, in the order of the blocks.
    writes: Vec<Value>,
    writes_in: Table<Block, Run<Value>>,
    phis: Vec<Value>,
    trail: Vec<Value>,
}

/// The analysis, with what it is about.
#[derive(Clone, Copy)]
pub struct AliasQuery<'a> {
    aliases: &'a Aliases,
    function: &'a Function,
    program: &'a Program,
    is_exact: bool,
}

impl Aliases {
    pub fn compute(&mut self, function: &Function, cfg: &Cfg, program: &Program) {
        self.objects.clear();
        self.objects.extend(function.insts.iter().map(|inst| root(function, program, inst)));
        self.slots.reset(function.slots.len(), Usage::NONE);
        self.params.clear();
        self.params.resize(function.params.len(), Usage::NONE);
        self.globals.clear();
        self.writes.clear();
        self.writes_in.reset(function.blocks.len(), Run::EMPTY);
        for &block in cfg.order.iter() {
            let start = self.writes.len();
            for &value in function.body(block) {
                self.visit(function, cfg, block, value);
            }
            self.writes_in[block] = Run::new(start..self.writes.len());
        }
        while let Some(phi) = self.phis.pop() {
            function.for_each_operand(phi, |input| self.note(input, Usage::ESCAPES));
        }
        self.loses_private_global = self.globals.iter().any(|&(symbol, usage)| {
            usage.has_any(Usage::ESCAPES | Usage::LENT) && program.is_private(symbol)
        });
    }

    #[inline]
    fn visit(&mut self, function: &Function, cfg: &Cfg, block: Block, value: Value) {
        let escapes_unless = |is_plain: bool| Usage::ESCAPES.when(!is_plain);
        match function[value] {
            Inst::Binary { op: BinaryOp::Add, flags, a, b } if flags.has(Flags::DERIVED) => {
                self.objects[value] = self.objects[a];
                self.note(b, Usage::ESCAPES);
            }
            Inst::Select { yes, no, .. } if self.objects[yes] == self.objects[no] => {
                self.objects[value] = self.objects[yes];
            }
            Inst::Phi(_) => match self.common_object(function, cfg, block, value) {
                Object::Unknown => self.phis.push(value),
                object => self.objects[value] = object,
            },
            Inst::Compare { .. } | Inst::Jump(_) | Inst::Branch { .. } => {}
            Inst::Load { access, address, .. } => {
                self.note(address, Usage::READ | escapes_unless(access.is_plain()));
                if access.ordering != Ordering::NotAtomic {
                    self.writes.push(value);
                }
            }
            Inst::Store { access, address, value: stored, .. } => {
                self.note(address, Usage::WRITTEN | escapes_unless(access.is_plain()));
                self.note(stored, Usage::ESCAPES);
                self.writes.push(value);
            }
            Inst::CopyMemory { volatile, to, from, len, .. } => {
                self.note(to, Usage::WRITTEN | escapes_unless(!volatile));
                self.note(from, Usage::READ | escapes_unless(!volatile));
                self.note(len, Usage::ESCAPES);
                self.writes.push(value);
            }
            Inst::FillMemory { volatile, to, len, .. } => {
                self.note(to, Usage::WRITTEN | escapes_unless(!volatile));
                self.note(len, Usage::ESCAPES);
                self.writes.push(value);
            }
            Inst::Call { call, args } => {
                let (call, args) = (&function.calls[call], &function.lists[args]);
                self.note(args[0], Usage::ESCAPES);
                let lent = Usage::LENT
                    | Usage::READ.when(!call.effects.has(Effects::NO_ARGUMENT_READS))
                    | Usage::WRITTEN.when(!call.effects.has(Effects::NO_ARGUMENT_WRITES));
                for (n, &arg) in args[1..].iter().enumerate() {
                    self.note(arg, lent | escapes_unless(call.uncaptured.has(n)));
                }
                if call.effects.has(Effects::FRESH_RESULT) {
                    self.objects[value] = Object::Allocation(value);
                }
                if !call.effects.has(Effects::NO_WRITES) {
                    self.writes.push(value);
                }
            }
            inst => {
                function.for_each_operand(value, |operand| self.note(operand, Usage::ESCAPES));
                let only_traps = matches!(inst, Inst::Intrinsic { op: Intrinsic::TrapIf, .. });
                if !(inst.is_removable()
                    || inst.is_terminator()
                    || leaves_memory_alone(inst)
                    || only_traps)
                {
                    self.writes.push(value);
                }
            }
        }
    }

    #[inline(always)]
    fn note(&mut self, pointer: Value, usage: Usage) {
        match self.objects[pointer] {
            Object::Slot(slot) => self.slots[slot] |= usage,
            Object::Param(number) => self.params[number as usize] |= usage,
            Object::Global(symbol) => self.globals.push((symbol, usage)),
            _ => {}
        }
    }

    /// The object that all inputs of `phi` point into. What comes round a loop has not been visited,
    /// and must be derived from the phi itself.
    fn common_object(
        &mut self,
        function: &Function,
        cfg: &Cfg,
        block: Block,
        phi: Value,
    ) -> Object {
        let Inst::Phi(incoming) = function[phi] else { return Object::Unknown };
        let mut common = None;
        for entry in &function.incoming[incoming] {
            if cfg.nodes[entry.from].rank < cfg.nodes[block].rank {
                let object = self.objects[entry.value];
                if object == Object::Unknown || *common.get_or_insert(object) != object {
                    return Object::Unknown;
                }
            } else if !self.is_derived_from(function, entry.value, phi) {
                return Object::Unknown;
            }
        }
        common.unwrap_or(Object::Unknown)
    }

    /// Only a chain of additions counts, so that the forward walk will come to the same answer.
    fn is_derived_from(&mut self, function: &Function, pointer: Value, phi: Value) -> bool {
        self.trail.clear();
        self.trail.push(pointer);
        for _ in 0..MAX_TRACE {
            let Some(link) = self.trail.pop() else { return true };
            match function[link] {
                _ if link == phi => {}
                Inst::Binary { op: BinaryOp::Add, flags, a, .. } if flags.has(Flags::DERIVED) => {
                    self.trail.push(a);
                }
                _ => return false,
            }
        }
        false
    }

    pub fn slot_usage(&self, slot: Slot) -> Usage {
        self.slots[slot]
    }

    pub fn param_usage(&self, number: usize) -> Usage {
        self.params[number]
    }

    /// The instructions of `block` that may write memory.
    #[inline]
    pub fn writes_in(&self, block: Block) -> &[Value] {
        &self.writes[self.writes_in[block].range()]
    }

    pub fn writes_in_loop(&self, cfg: &Cfg, id: Loop) -> &[Value] {
        let blocks = &cfg.order[cfg.loops[id].blocks];
        let (first, last) = (self.writes_in[blocks[0]], self.writes_in[blocks[blocks.len() - 1]]);
        &self.writes[first.range().start..last.range().end]
    }

    #[inline]
    pub fn query<'a>(&'a self, function: &'a Function, program: &'a Program) -> AliasQuery<'a> {
        AliasQuery { aliases: self, function, program, is_exact: false }
    }
}

/// The object that a constant or a parameter points into.
#[inline]
fn root(function: &Function, program: &Program, inst: &Inst) -> Object {
    match *inst {
        Inst::SlotAddress { slot, .. } => Object::Slot(slot),
        Inst::Param(number) => Object::Param(number),
        // A JIT may bind two names to one address.
        Inst::Address { symbol, .. }
            if function.attributes.origin == Origin::Llvm && !program.is_alias(symbol.id) =>
        {
            Object::Global(symbol.id)
        }
        _ => Object::Unknown,
    }
}

/// Whether an instruction that stays in its place neither reads nor writes what a pointer can reach.
pub fn leaves_memory_alone(inst: Inst) -> bool {
    use Intrinsic::*;
    let Inst::Intrinsic { op, .. } = inst else {
        return matches!(inst, Inst::LandingPad(_) | Inst::Alloca { .. });
    };
    op.is_pure() || matches!(op, PrefetchRead | PrefetchWrite | PrefetchCode | StackSave)
}

impl AliasQuery<'_> {
    /// For a question about what memory really holds. A load may take any value from a slot whose
    /// lifetime has started again, so for loads the markers matter little.
    pub fn exact(self) -> Self {
        Self { is_exact: true, ..self }
    }

    /// Whether `pointer` is a constant or a parameter, or is derived from one, and from which.
    #[inline]
    pub fn object(&self, mut pointer: Value) -> Object {
        for _ in 0..MAX_TRACE {
            pointer = self.function.resolve(pointer);
            if let Some(&object) = self.aliases.objects.get(pointer.index()) {
                return object;
            }
            match self.function[pointer] {
                Inst::Binary { flags, a, .. } if flags.has(Flags::DERIVED) => pointer = a,
                inst if inst.is_constant() => return root(self.function, self.program, &inst),
                _ => break,
            }
        }
        Object::Any
    }

    #[inline]
    pub fn location(&self, address: Value, mut offset: i32, size: u32) -> Location {
        let mut base = self.function.resolve(address);
        let object = self.object(base);
        if let Inst::Binary { op: BinaryOp::Add, a, b, .. } = self.function[base]
            && let Some(bits) = self.function.as_constant(b)
        {
            (base, offset) = (self.function.resolve(a), offset.wrapping_add(bits as i32));
        }
        if let Inst::SlotAddress { offset: start, .. } | Inst::Address { offset: start, .. } =
            self.function[base]
            && matches!(object, Object::Slot(_) | Object::Global(_))
        {
            (base, offset) = (Value::NONE, offset.wrapping_add(start));
        }
        Location { object, base, offset, size, class: AliasClass::ANY }
    }

    /// What a load or a store accesses.
    #[inline]
    pub fn accessed(&self, access: Value) -> Option<Location> {
        let (address, offset, ty) = self.function.accessed(access)?;
        let class = self.function.alias_class(access);
        Some(Location { class, ..self.location(address, offset, ty.bytes()) })
    }

    /// What one side of a copy or a fill accesses.
    pub fn span(&self, address: Value, len: Value) -> Location {
        let len = self.function.as_constant(self.function.resolve(len));
        self.location(address, 0, len.map_or(UNBOUNDED, |len| len.min(UNBOUNDED.into()) as u32))
    }

    #[inline]
    pub fn may_alias(&self, a: &Location, b: &Location) -> bool {
        if a.has_base_of(b) {
            return a.distance_to(b) < a.size || b.distance_to(a) < b.size;
        }
        a.class.may_alias(b.class) && self.may_be_same(a.object, b.object)
    }

    pub fn may_be_same(&self, a: Object, b: Object) -> bool {
        use Object::*;
        match (a, b) {
            _ if a == b => true,
            (Any, _) | (_, Any) => true,
            (Unknown, other) | (other, Unknown) => !self.is_private(other),
            (Param(a), Param(b)) => !self.is_restricted(a) && !self.is_restricted(b),
            (Param(number), Global(symbol)) | (Global(symbol), Param(number)) => {
                !self.is_restricted(number) && !self.is_private(Global(symbol))
            }
            _ => false,
        }
    }

    /// Whether a parameter is `restrict`: the only way to what is written through it.
    fn is_restricted(&self, param: u32) -> bool {
        self.function.param_facts(param).no_alias
    }

    fn is_private(&self, object: Object) -> bool {
        match object {
            Object::Global(symbol) => {
                self.program.is_private(symbol) && !self.aliases.loses_private_global
            }
            _ => self.is_local(object),
        }
    }

    /// Whether no other function can reach `object`, unless it is given its address.
    pub fn is_local(&self, object: Object) -> bool {
        match object {
            // The second return of `setjmp` brings in all that was written since the first.
            _ if self.function.attributes.calls_returns_twice => false,
            Object::Slot(slot) => !self.aliases.slots[slot].has(Usage::ESCAPES),
            Object::Param(number) => {
                let usage = self.aliases.params[number as usize];
                self.is_restricted(number) && !usage.has(Usage::ESCAPES)
            }
            _ => false,
        }
    }

    /// Whether nothing writes `object` while the function runs.
    #[inline]
    pub fn is_constant(&self, object: Object) -> bool {
        match object {
            Object::Global(symbol) => self.program.is_constant(symbol),
            Object::Param(number) => {
                let facts = self.function.param_facts(number);
                facts.no_alias && facts.read_only && self.is_local(object)
            }
            _ => false,
        }
    }

    #[inline]
    pub fn may_write(&self, writer: Value, location: &Location) -> bool {
        match self.function[writer] {
            Inst::Store { access, .. } if access.ordering == Ordering::NotAtomic => {
                self.accessed(writer).is_some_and(|written| self.may_alias(&written, location))
            }
            Inst::CopyMemory { to, len, .. } | Inst::FillMemory { to, len, .. } => {
                self.may_alias(&self.span(to, len), location)
            }
            Inst::Lifetime { slot, .. } if self.is_exact => {
                self.may_be_same(Object::Slot(slot), location.object)
            }
            Inst::Lifetime { slot, .. } => location.object == Object::Slot(slot),
            Inst::Call { .. } => {
                let promises = (Effects::NO_ARGUMENT_WRITES, Effects::NO_OTHER_WRITES);
                self.call_may_touch(writer, location.object, promises)
            }
            inst => !inst.is_floating() && !self.is_local(location.object),
        }
    }

    pub fn may_read(&self, reader: Value, location: &Location) -> bool {
        match self.function[reader] {
            Inst::Load { access, .. } if access.ordering == Ordering::NotAtomic => {
                self.accessed(reader).is_some_and(|read| self.may_alias(&read, location))
            }
            Inst::CopyMemory { from, len, .. } => self.may_alias(&self.span(from, len), location),
            Inst::Store { access, .. } if access.ordering == Ordering::NotAtomic => false,
            Inst::FillMemory { .. } | Inst::Lifetime { .. } | Inst::Phi(_) => false,
            Inst::Call { .. } => {
                let promises = (Effects::NO_ARGUMENT_READS, Effects::NO_OTHER_READS);
                self.call_may_touch(reader, location.object, promises)
            }
            Inst::Intrinsic { op: Intrinsic::List(ListOp::Load(..)), .. } => {
                !self.is_local(location.object)
            }
            inst if inst.is_pure() || inst.is_floating() || leaves_memory_alone(inst) => false,
            _ => !self.is_local(location.object),
        }
    }

    /// The promises are not to touch what the arguments point into, and not to touch anything else.
    fn call_may_touch(&self, value: Value, object: Object, promises: (Effects, Effects)) -> bool {
        let Inst::Call { call, args } = self.function[value] else { return true };
        let effects = self.function.calls[call].effects;
        if !effects.has(promises.1) && !self.is_local(object) {
            return true;
        }
        let points_there = |&arg: &Value| {
            self.function.ty(arg) == Type::PTR && self.may_be_same(self.object(arg), object)
        };
        !effects.has(promises.0) && self.function.lists[args][1..].iter().any(points_there)
    }

    /// Whether a load of `location` cannot fault, wherever in the function it is.
    pub fn is_dereferenceable(&self, location: &Location, align: Align) -> bool {
        let (size, known) = match (location.object, location.base) {
            _ if location.class == AliasClass::REGION_SIZE => return true,
            (Object::Slot(slot), Value::NONE) => {
                (self.function.slots[slot].size, self.function.slots[slot].align)
            }
            (Object::Global(symbol), Value::NONE) => match self.program.size_of(symbol) {
                Some(size) => (size, self.program.module.reference(symbol).align),
                None => return false,
            },
            (Object::Param(number), base) if self.function[base] == Inst::Param(number) => {
                let facts = self.function.param_facts(number);
                (facts.dereferenceable, facts.align)
            }
            _ => return false,
        };
        u32::try_from(location.offset).is_ok_and(|start| {
            start <= size && location.size <= size - start && known.at_offset(start) >= align
        })
    }
}
