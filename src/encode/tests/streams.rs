//! Whole streams: IT blocks, branches of every reach, jump tables, pools and fixups.

use fastrand::Rng;

use super::{CORES, Core};
use crate::encode::{Content, FixupKind};
use crate::ir::{Align, Reach, SymbolId, SymbolRef};
use crate::machine::*;
use crate::table::Run;

const A32: Core = CORES[0];
const T32: Core = CORES[1];

fn r(number: u32) -> Reg {
    PReg::r(number).into()
}

fn to(op: Op, label: u32) -> Inst {
    Inst::new(op, [], Detail::Label(Label(label)))
}

fn add_table(function: &mut Function, targets: impl Iterator<Item = u32>) -> Inst {
    let first = function.edges.len() as u32;
    let edge =
        |to| Edge { to: Block(to), taken: Taken::ByInstruction, frequency: 1.0, moves: Run::EMPTY };
    function.edges.extend(targets.map(edge));
    let entries = function.table_entries.add((first..function.edges.len() as u32).map(EdgeId));
    Inst::new(Op::JumpTable, [Reg::NONE, r(1)], Detail::Table(function.tables.add(entries)))
}

fn load(function: &mut Function, op: Op, reg: Reg, reference: Reference) -> Inst {
    Inst::new(op, [reg], Detail::Reference(function.references.add(reference)))
}

fn symbol(access: Access, offset: i32) -> Reference {
    let symbol =
        SymbolRef { id: SymbolId(1), reach: Reach::Direct, may_be_null: false, align: Align::WORD };
    Reference::Symbol { symbol, offset, access }
}

/// `labels` blocks of random code. One in `rarity` ends in a jump.
fn random_function(core: Core, seed: u64, labels: u32, rarity: u32) -> Function {
    use Access::*;
    let rng = &mut Rng::with_seed(seed);
    let mut function = Function { label_count: labels, ..core.function(Vec::new()) };
    for label in 0..labels {
        function.stream.push(to(Op::Label, label));
        let nearby = |rng: &mut Rng| {
            let spread = 1 << rng.u32(..10);
            (label + rng.u32(..=spread)).saturating_sub(spread / 4).min(labels - 1)
        };
        let cond = Cond::ALL[rng.usize(..14)];
        for _ in 0..rng.u32(1..12) {
            let (reg, bits) =
                (r(rng.u32(..10)), Reference::Literal([rng.u64(..200) * 0x1_0001_0203, 7]));
            let access = [Absolute, Relative, Got, TlsInitialExec, TlsLocalExec][rng.usize(..5)];
            let inst = match rng.u32(..24) {
                0 => load(&mut function, Op::LoadLiteral, reg, bits),
                1 if rng.bool() => load(&mut function, Op::LoadLiteral, PReg::d(3).into(), bits),
                1 => load(
                    &mut function,
                    Op::LoadLiteral,
                    PReg::new(crate::machine::RegKind::Quad, 2).into(),
                    bits,
                ),
                2 => load(
                    &mut function,
                    Op::LoadAddress,
                    reg,
                    symbol(access, [0, -8, 0x1_2345][rng.usize(..3)]),
                ),
                3 => to(Op::B, nearby(rng)).when(cond),
                4 => {
                    function.stream.push(Inst::new(
                        Op::Cmp,
                        [Reg::NONE, reg],
                        Detail::Imm(ModifiedImm::ZERO),
                    ));
                    let branch = to(Op::B, nearby(rng)).when(Cond::ALL[rng.usize(..2)]);
                    function.stream.push(branch.marked(Marks::FLAGS_DEAD));
                    continue;
                }
                5 => load(&mut function, Op::Bl, Reg::NONE, symbol(Absolute, 0)),
                _ => Inst::new(Op::Eor, [reg, reg, r(2)], Detail::None).marked(Marks::FLAGS_DEAD),
            };
            let conds = [inst.cond, inst.cond, inst.cond, cond, cond.inverse()];
            function
                .stream
                .push(inst.when(conds[rng.usize(..if inst.op == Op::B { 1 } else { 5 })]));
        }
        if rng.u32(..rarity) == 0 {
            let targets: Vec<u32> = (0..rng.u32(1..40)).map(|_| nearby(rng)).collect();
            let jump = if rng.u32(..4) == 0 {
                add_table(&mut function, targets.into_iter())
            } else {
                to(Op::B, targets[0])
            };
            function.stream.push(jump);
        }
    }
    function
}

#[test]
fn random_streams_encode_as_llvm_assembles_their_text() {
    for core in [A32, T32, CORES[3], Core { triple: "armebv7a-none-eabi", ..A32 }] {
        for (seed, rarity) in [(1, 3), (2, 40), (3, 1000)] {
            core.check(&random_function(core, seed, 600, rarity));
        }
    }
}

/// The text of `inst`, then `bytes` of filler, then label 0.
fn across(bytes: u32, start: impl FnOnce(&mut Function) -> Vec<Inst>) -> String {
    let mut function = Function { label_count: 1, ..T32.function(Vec::new()) };
    function.stream = start(&mut function);
    function.stream.extend([Inst::new(Op::Zeros, [], Detail::Number(bytes)), to(Op::Label, 0)]);
    let text = T32.check(&function).0;
    text[..text.find("\t.zero").unwrap()].trim().replace('\t', " ").replace("\n", ";")
}

#[test]
fn a_test_for_zero_takes_the_smallest_form_that_reaches() {
    let test = |_: &mut Function| {
        let compare = Inst::new(Op::Cmp, [Reg::NONE, r(3)], Detail::Imm(ModifiedImm::ZERO));
        vec![compare, to(Op::B, 0).when(Cond::Ne).marked(Marks::FLAGS_DEAD)]
    };
    assert_eq!(across(0, test), "cmp r3, #0; bne .L0");
    assert_eq!(across(128, test), "cbnz r3, .L0");
    assert_eq!(across(130, test), "cmp r3, #0; bne .L0");
    assert_eq!(across(256, test), "cmp r3, #0; bne .L0");
    assert_eq!(across(258, test), "cmp r3, #0; bne.w .L0");
    assert_eq!(across((1 << 20) - 2, test), "cmp r3, #0; bne.w .L0");
    assert_eq!(across(1 << 20, test), "cmp r3, #0; beq .L3; b.w .L0;.L3:");
}

#[test]
fn a_jump_table_takes_the_smallest_form_that_reaches() {
    let table = |function: &mut Function| vec![add_table(function, [0, 0].into_iter())];
    assert!(across(508, table).starts_with("tbb"));
    assert!(across(510, table).starts_with("tbh"));
    assert!(across(131_066, table).starts_with("tbh"));
    assert_eq!(across(131_068, table), "lsl r12, r1, #2; add pc, pc, r12; nop; b.w .L0; b.w .L0");
}

#[test]
fn adding_minus_one_is_a_short_subtraction() {
    let minus_one = Detail::Imm(ModifiedImm::new(u32::MAX, crate::target::Isa::T32).unwrap());
    let function = T32.function(vec![Inst::new(Op::Add, [r(4), r(4)], minus_one).setting_flags()]);
    assert_eq!(T32.check(&function).0, "\tsubs\tr4, r4, #1\n");
}

#[test]
fn a_pool_is_shared_and_marked_as_data() {
    let mut function = T32.function(Vec::new());
    let literal = Reference::Literal([0x1234_5678, 0]);
    function.stream = vec![
        load(&mut function, Op::LoadLiteral, r(0), literal),
        load(&mut function, Op::LoadLiteral, r(1), literal),
        load(&mut function, Op::LoadAddress, r(2), symbol(Access::Got, 0)),
        load(&mut function, Op::B, Reg::NONE, symbol(Access::Absolute, 0)),
    ];
    let (_, code, encoded) = T32.check(&function);
    assert_eq!((encoded.bytes.len(), encoded.align), (24, 4));
    let mappings: Vec<_> = code.mappings.iter().map(|it| (it.offset, it.content)).collect();
    assert_eq!(mappings, [(0, Content::T32), (16, Content::Data)]);
    let fixups: Vec<_> = code.fixups.iter().map(|it| (it.offset, it.kind)).collect();
    assert_eq!(fixups, [(10, FixupKind::ThumbJump24), (20, FixupKind::GotPrel)]);
}
