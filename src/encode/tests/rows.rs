//! Every row of the table, with operands at the ends of their ranges and just past them.
//!
//! The test knows nothing of the forms. It guesses operands until a row encodes, and then changes
//! one at a time, keeping whatever encodes still. Each shape that it finds is also taken to its edges.

use std::collections::HashSet;

use fastrand::Rng;

use super::Core;
use crate::ir::Align;
use crate::machine::*;
use crate::target::{Features, Isa};

const V7_EXTRAS: &str = "+neon,+vfp4,+fp16,+mp,+hwdiv,+hwdiv-arm,+trustzone,+virtualization";
const V8_EXTRAS: &str = "+neon,+fp-armv8,+crc,+aes,+sha2";

pub(crate) const CORES: [Core; 12] = [
    Core { triple: "armv7a-none-eabi", features: V7_EXTRAS },
    Core { triple: "thumbv7a-none-eabi", features: V7_EXTRAS },
    Core { triple: "armv8a-none-eabi", features: V8_EXTRAS },
    Core { triple: "thumbebv8a-none-eabi", features: V8_EXTRAS },
    Core { triple: "thumbv8m.main-none-eabi", features: "+dsp,+fp-armv8d16sp,+8msecext" },
    Core { triple: "thumbv7m-none-eabi", features: "" },
    Core { triple: "armebv6-none-eabi", features: "+vfp2" },
    Core { triple: "armv5te-none-eabi", features: "" },
    Core { triple: "armv4t-none-eabi", features: "" },
    Core { triple: "thumbv4t-none-eabi", features: "" },
    Core { triple: "thumbv6m-none-eabi", features: "" },
    Core { triple: "thumbv8m.base-none-eabi", features: "+8msecext" },
];

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// A power of two or a near neighbour of one, or any number of some width.
fn number(rng: &mut Rng) -> u32 {
    let width = if rng.bool() { rng.u32(..7) } else { rng.u32(..25) };
    match rng.u32(..3) {
        0 => rng.u32(..=1 << width),
        _ => (1u32 << width).saturating_sub(pick(rng, &[0, 1, 2, 4])),
    }
}

fn register(rng: &mut Rng, kind: RegKind) -> Reg {
    let count = [16, 32, 32, 16][kind as usize];
    let number = if rng.bool() {
        rng.u32(..count)
    } else {
        pick(rng, &[0, 1, 2, 7, 8, count - 3, count - 1])
    };
    PReg::new(kind, number).into()
}

fn kind(rng: &mut Rng) -> RegKind {
    pick(rng, &[RegKind::Core, RegKind::Core, RegKind::Single, RegKind::Double, RegKind::Quad])
}

fn detail(rng: &mut Rng, isa: Isa) -> Detail {
    use Element::*;
    let shift_kind = pick(
        rng,
        &[ShiftKind::Lsl, ShiftKind::Lsl, ShiftKind::Lsr, ShiftKind::Asr, ShiftKind::Ror],
    );
    let amount = pick(rng, &[0, 0, 1, 2, 3, 4, 8, 16, 24, 31, 32]);
    let shift = Shift::new(shift_kind, amount).unwrap_or(Shift::RRX);
    let indexing = pick(rng, &[Indexing::Offset, Indexing::Offset, Indexing::Pre, Indexing::Post]);
    let (first, count, writeback) = (rng.u8(..32), number(rng).min(33) as u8, rng.bool());
    match rng.u32(..18) {
        0 => Detail::None,
        1 | 2 => {
            let byte = rng.u32(..256);
            let values = [
                number(rng),
                byte.rotate_right(rng.u32(..32)),
                byte * 0x1_0001,
                byte * 0x100_0100,
                byte * 0x101_0101,
            ];
            Detail::Imm(ModifiedImm::new(pick(rng, &values), isa).unwrap_or(ModifiedImm::ZERO))
        }
        3 => Detail::Shifted(shift),
        4 => Detail::ShiftedByReg(shift_kind),
        5 => Detail::Number(number(rng)),
        6 => Detail::Number(number(rng) & 0xffff | pick(rng, &[0, 15 << 16, 14 << 16])),
        7 | 8 => {
            let offset = number(rng) as i32 * pick(rng, &[1, 1, -1]);
            Detail::Offset { offset, indexing, align: Align::BYTE, volatile: false }
        }
        9 => Detail::Indexed { shift, subtract: rng.u32(..4) == 0, indexing, volatile: false },
        10 => Detail::BitField { lsb: first, width: count },
        11 => Detail::CoreList {
            regs: rng.u16(..) & pick(rng, &[!0, 0xff, 0x40ff, 0x80ff, 0x5fff, 0x110]),
            writeback,
        },
        12 if rng.bool() => Detail::DoubleList { first, count, writeback },
        12 => Detail::SingleList { first, count, writeback },
        13 => Detail::Saturation { width: count, shift },
        14 | 15 => {
            let lane = Pick(rng.u8(..9));
            let list = List {
                count: rng.u8(..6),
                is_spaced: rng.bool(),
                pick: pick(rng, &[Pick::ALL, Pick::REPEATED, lane]),
            };
            let (element, align) =
                (pick(rng, &[U8, U16, U32, U64]), Align::from_log2(rng.u32(..7)).unwrap());
            Detail::Structure { element, list, align, writeback, volatile: false }
        }
        _ => {
            let element =
                pick(rng, &[None, S8, S16, S32, S64, U8, U16, U32, U64, F16, F32, F64, P8, P64]);
            Detail::Lanes { element, number: number(rng) }
        }
    }
}

fn guess(rng: &mut Rng, op: Op, isa: Isa) -> Inst {
    let usual = kind(rng);
    let regs = [(); 4].map(|()| {
        let kind = if rng.u32(..3) == 0 { kind(rng) } else { usual };
        register(rng, kind)
    });
    let mut inst = Inst::new(op, regs, detail(rng, isa));
    if op.row().mnemonic.starts_with('v') && rng.bool() {
        // NEON's operands are often of two sizes, and its factors in the first registers.
        inst.regs = [(); 4]
            .map(|()| PReg::new(pick(rng, &[RegKind::Double, RegKind::Quad]), rng.u32(..8)).into());
    } else if rng.bool() {
        // Pairs.
        (inst.regs[0], inst.regs[3]) = (PReg::r(4).into(), PReg::r(5).into());
    }
    inst
}

fn change(rng: &mut Rng, mut inst: Inst, isa: Isa) -> Inst {
    let place = rng.usize(..4);
    match rng.u32(..12) {
        0..3 => {
            inst.regs[place] =
                register(rng, inst.regs[place].as_physical().map_or(RegKind::Core, PReg::kind))
        }
        3 => inst.regs[place] = pick(rng, &inst.regs),
        // llvm-mc cannot read this one with a condition.
        4 if inst.op == Op::ExceptionReturn => {}
        4 => inst.cond = if rng.bool() { Cond::Always } else { pick(rng, &Cond::ALL) },
        5 => inst.marks = pick(rng, &[Marks::NONE, Marks::SETS_FLAGS, Marks::FLAGS_DEAD]),
        6 => inst.regs = guess(rng, inst.op, isa).regs,
        7 if matches!(inst.op, Op::Vcmp | Op::Vcmpe)
            || inst.op.row().mnemonic.starts_with("vld") && inst.detail.writes_back() =>
        {
            inst.regs[2] = Reg::NONE
        }
        _ => inst.detail = detail(rng, isa),
    }
    inst
}

/// The same with each bit of its number set, and with its first registers in every pattern of likeness.
fn edges(inst: Inst) -> Vec<Inst> {
    let mut edges = Vec::new();
    for number in (0..17).flat_map(|bit| [1 << bit, (1 << bit) - 1]) {
        let mut edge = inst;
        match &mut edge.detail {
            Detail::Number(old) | Detail::Lanes { number: old, .. } => *old = number,
            Detail::Offset { offset, .. } => {
                *offset = number as i32 * if *offset < 0 { -1 } else { 1 }
            }
            _ => break,
        }
        edges.push(edge);
    }
    if inst.op.row().can_be_narrow() {
        for numbers in [[1, 2, 3], [1, 1, 2], [1, 2, 1], [1, 2, 2], [1, 1, 1]] {
            let mut edge = Inst { cond: Cond::Always, ..inst };
            edge.regs[..3].copy_from_slice(&numbers.map(|number| PReg::r(number).into()));
            edges.extend([Marks::NONE, Marks::FLAGS_DEAD].map(|marks| Inst { marks, ..edge }));
        }
    }
    edges
}

/// Of each row that `core` has: up to `count` instructions that all encode differently, and the edges.
pub(crate) fn samples(core: Core, count: usize) -> Vec<Inst> {
    let target = core.target();
    let (cpu, isa) = (target.features, target.isa());
    let encoding = |inst: &Inst| {
        let short = if target.is_thumb() { inst.encode_narrow(cpu) } else { None };
        short
            .map(|short| short.bits.into())
            .or_else(|| inst.encode(cpu))
            .map(|bits| (bits, inst.cond))
    };
    let mut all = Vec::new();
    // Those that need a label have the tests of whole streams.
    let is_placed =
        |op| matches!(op, Op::B | Op::Bl | Op::BranchIf | Op::Cbz | Op::Cbnz | Op::Adr | Op::It);
    for row in ROWS.iter().filter(|row| row.op.exists_on(cpu) && !is_placed(row.op)) {
        let rng = &mut Rng::with_seed(row.op as u64);
        let tries = if cpu.has(Features::NEON) { 600_000 } else { 5_000 };
        let Some(mut inst) =
            (0..tries).map(|_| guess(rng, row.op, isa)).find(|inst| encoding(inst).is_some())
        else {
            continue;
        };
        let (mut seen, mut shapes) = (HashSet::new(), HashSet::new());
        let wanted = if row.can_be_narrow() { 8 * count } else { count };
        for _ in 0..20 * wanted {
            let mut changed = change(rng, inst, isa);
            // A detail that the form ignores is dropped.
            let bare = Inst { detail: Detail::None, ..changed };
            if bare.encode(cpu).is_some() && bare.encode(cpu) == changed.encode(cpu) {
                changed = bare;
            }
            let Some(bits) = encoding(&changed) else { continue };
            inst = changed;
            if shapes.insert(std::mem::discriminant(&inst.detail)) {
                all.extend(edges(inst).into_iter().filter(|edge| encoding(edge).is_some()));
            }
            if seen.len() < wanted && seen.insert(bits) {
                all.push(inst);
            }
        }
    }
    all
}

#[test]
fn every_row_encodes_as_llvm_assembles_its_text() {
    let mut untested: Vec<Op> =
        ROWS.iter().filter(|row| !row.is_pseudo()).map(|row| row.op).collect();
    let streams = testbed::in_parallel(&CORES, |&core| {
        let samples = samples(core, if core.features.contains("neon") { 24 } else { 4 });
        // The padding keeps one difference in size from hiding the others.
        let padding = Inst::new(Op::Align, [], Detail::Number(8));
        core.check(&core.function(samples.iter().flat_map(|&inst| [inst, padding]).collect()));
        samples
    });
    for samples in streams {
        let tested: HashSet<Op> = samples.iter().map(|inst| inst.op).collect();
        untested.retain(|op| !tested.contains(op));
    }
    assert_eq!(untested, [Op::B, Op::Bl, Op::BranchIf, Op::Cbz, Op::Cbnz, Op::It, Op::Adr]);
}

#[test]
fn what_does_not_fit_is_an_error() {
    let [r0, r1] = [0, 1].map(|number| Reg::from(PReg::r(number)));
    let d16 = Reg::from(PReg::d(16));
    let cases = [
        (
            0,
            Inst::new(Op::Ldr, [r0, r1], Detail::offset(4096, Align::WORD)),
            "cannot encode `ldr r0, [r1, #4096]`",
        ),
        (0, Inst::new(Op::Movw, [r0], Detail::Number(0x1_0000)), "cannot encode `movw r0, #65536`"),
        (1, Inst::new(Op::Ldr, [r0, r1], Detail::offset(-256, Align::WORD)), "cannot encode"),
        (6, Inst::new(Op::Vadd, [d16; 3], Detail::None), "cannot encode `vadd.f64 d16, d16, d16`"),
        (7, Inst::new(Op::Rev, [r0, r0, r1], Detail::None), "`rev r0, r1`, which the target lacks"),
    ];
    for (core, inst, message) in cases {
        let function = CORES[core].function(vec![inst]);
        let symbol = crate::ir::SymbolId(0);
        let result = crate::encode::encode(
            &mut Default::default(),
            &function,
            symbol,
            &mut Default::default(),
        );
        let error = result.unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
