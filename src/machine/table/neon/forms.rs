//! NEON's forms. A name tells the operands, and then the data types: `SIGNED` has `.s` and `.u`,
//! `INTEGER` has `.i`, `SIZED` the size alone, and `_64` adds 64-bit lanes.

use super::super::fields::{Core, Position};
use super::super::form::forms;
use super::fields::{
    Amount, Duplicated, Interleaved, Lane, OnlyType, Splat, TOP, Types, Vector, Width,
};
use super::lists::{Base, Registers};

const D: Vector = Vector(0, Position::D, Width::Either(6));
const N: Vector = Vector(1, Position::N, Width::Either(6));
const M: Vector = Vector(2, Position::M, Width::Either(6));
const DD: Vector = Vector(0, Position::D, Width::Double);
const DN: Vector = Vector(1, Position::N, Width::Double);
const DM: Vector = Vector(2, Position::M, Width::Double);
const QD: Vector = Vector(0, Position::D, Width::Quad);
const QN: Vector = Vector(1, Position::N, Width::Quad);
const QM: Vector = Vector(2, Position::M, Width::Quad);
const LANE_D: Vector = Vector(0, Position::D, Width::Either(TOP));
const LANE_N: Vector = Vector(1, Position::N, Width::Either(TOP));
const CORE: Core = Core::new(2, 12, 12);

const NARROW: u32 = 8 + 16 + 32;
const WIDE: u32 = 16 + 32 + 64;
const ALL: u32 = NARROW + 64;
const MIDDLE: u32 = 16 + 32;

const fn signed(sizes: u32) -> Types {
    Types::of("su", sizes).unsigned_at(TOP)
}

const FLOAT: Types = Types::of("f", 32);
const SIGNED: Types = signed(NARROW).size_at(20);
const SIGNED_64: Types = signed(ALL).size_at(20);
const INTEGER: Types = Types::of("i", NARROW).size_at(20);
const DOUBLING: Types = Types::of("s", MIDDLE).size_at(20);
const WORDS: Types = Types::of("su", 32);
const ELEMENTS: Types = Types::of("_", ALL);

forms! {
    BITWISE => [D, N, M];
    SAME_SIGNED: SIGNED => [D, N, M];
    SAME_SIGNED_64: SIGNED_64 => [D, N, M];
    SAME_INTEGER: INTEGER => [D, N, M];
    SAME_INTEGER_64: Types::of("i", ALL).size_at(20) => [D, N, M];
    SAME_SIZED: Types::of("_", NARROW).size_at(20) => [D, N, M];
    SAME_DOUBLING: DOUBLING => [D, N, M];
    SAME_FLOAT: FLOAT => [D, N, M];
    SAME_POLYNOMIAL: Types::of("p", 8) => [D, N, M];
    SHIFT_BY_LANES: SIGNED_64 =>
        [D, Vector(1, Position::M, Width::Either(6)), Vector(2, Position::N, Width::Either(6))];
    PAIRS_SIGNED: SIGNED => [DD, DN, DM];
    PAIRS_INTEGER: INTEGER => [DD, DN, DM];
    PAIRS_FLOAT: FLOAT => [DD, DN, DM];
    HASH: OnlyType(".32") => [QD, QN, QM];

    LONG_SIGNED: SIGNED => [QD, DN, DM];
    LONG_DOUBLING: DOUBLING => [QD, DN, DM];
    LONG_POLYNOMIAL: Types::of("p", 8) => [QD, DN, DM];
    LONG_POLYNOMIAL_64: Types::of("p", 64) => [QD, DN, DM];
    WIDE_SIGNED: SIGNED => [QD, QN, DM];
    HIGH_HALVES: Types::of("i", WIDE).half_size_at(20) => [DD, QN, QM];

    BY_LANE: Types::of("if", MIDDLE).size_at(20).float_at(8) => [LANE_D, LANE_N, Lane::Factor];
    BY_LANE_DOUBLING: DOUBLING => [LANE_D, LANE_N, Lane::Factor];
    LONG_BY_LANE: signed(MIDDLE).size_at(20) => [QD, DN, Lane::Factor];
    LONG_BY_LANE_DOUBLING: DOUBLING => [QD, DN, Lane::Factor];

    RIGHT_SIGNED: signed(ALL) => [D, M, Amount::Right];
    RIGHT_SIZED: ELEMENTS => [D, M, Amount::Right];
    LEFT_SIGNED: signed(ALL) => [D, M, Amount::Left];
    LEFT_TO_UNSIGNED: Types::of("s", ALL) => [D, M, Amount::Left];
    LEFT_INTEGER: Types::of("i", ALL) => [D, M, Amount::Left];
    LEFT_SIZED: ELEMENTS => [D, M, Amount::Left];
    LEFT_LONG: signed(NARROW) => [QD, DM, Amount::Lengthening];
    LEFT_LONGEST: Types::of("i", NARROW).size_at(18) => [QD, DM, Amount::Whole];
    LENGTHEN: signed(NARROW) => [QD, DM, Amount::Unwritten];
    RIGHT_NARROW_INTEGER: Types::of("i", WIDE) => [DD, QM, Amount::Narrowing];
    RIGHT_NARROW_SIGNED: signed(WIDE) => [DD, QM, Amount::Narrowing];
    RIGHT_NARROW_TO_UNSIGNED: Types::of("s", WIDE) => [DD, QM, Amount::Narrowing];
    FIXED_TO_FLOAT: signed(32).between(".f32", "") => [D, M, Amount::Right];
    FLOAT_TO_FIXED: signed(32).between("", ".f32") => [D, M, Amount::Right];

    INVERT => [D, M];
    REVERSE_64: Types::of("_", NARROW).size_at(18) => [D, M];
    REVERSE_32: Types::of("_", 8 + 16).size_at(18) => [D, M];
    ONE_BYTES: Types::of("_", 8) => [D, M];
    ONE_PAIRS: Types::of("su", NARROW).size_at(18).unsigned_at(7) => [D, M];
    ONE_SIGNED: Types::of("s", NARROW).size_at(18) => [D, M];
    ONE_INTEGER: Types::of("i", NARROW).size_at(18) => [D, M];
    ONE_NUMBER: Types::of("sf", NARROW).size_at(18).float_at(10) => [D, M];
    ONE_FLOAT: FLOAT => [D, M];
    ESTIMATE: Types::of("uf", 32).float_at(8) => [D, M];
    ORDER_WITH_ZERO: Types::of("sf", NARROW).size_at(18).float_at(10) => [D, M, Amount::Zero];
    EQUAL_TO_ZERO: Types::of("if", NARROW).size_at(18).float_at(10) => [D, M, Amount::Zero];
    NARROW_INTEGER: Types::of("i", WIDE).half_size_at(18) => [DD, QM];
    NARROW_SIGNED: Types::of("su", WIDE).half_size_at(18).unsigned_at(6) => [DD, QM];
    NARROW_TO_UNSIGNED: Types::of("s", WIDE).half_size_at(18) => [DD, QM];
    INTEGERS_TO_FLOATS: WORDS.unsigned_at(7).between(".f32", "") => [D, M];
    FLOATS_TO_INTEGERS: WORDS.unsigned_at(7).between("", ".f32") => [D, M];
    FLOATS_TO_HALVES: OnlyType(".f16.f32") => [DD, QM];
    HALVES_TO_FLOATS: OnlyType(".f32.f16") => [QD, DM];
    CIPHER: OnlyType(".8") => [QD, QM];
    ONE_HASH: OnlyType(".32") => [QD, QM];

    EXTRACT_LANES: ELEMENTS => [D, N, M, Amount::Start];
    INTERLEAVE: Interleaved => [D, M];
    DUPLICATE_LANE: Types::of("_", NARROW) => [D, Lane::Duplicated];
    DUPLICATE_CORE: Duplicated => [Vector(0, Position::N, Width::Either(21)), CORE];
    TO_LANE: Types::of("_", NARROW) => [Lane::Moved(0), CORE];
    FROM_NARROW_LANE: Types::of("su", 8 + 16).unsigned_at(23) => [Core::new(0, 12, 12), Lane::Moved(2)];
    FROM_WORD_LANE: Types::of("_", 32) => [Core::new(0, 12, 12), Lane::Moved(2)];
    SPLAT: Types::of("if", ALL) => [D, Splat];
    LOOK_UP: OnlyType(".8") => [DD, Registers::Table, DM];
    MEMBERS_1: ELEMENTS => [Registers::Members(1), Base];
    MEMBERS_2: ELEMENTS => [Registers::Members(2), Base];
    MEMBERS_3: ELEMENTS => [Registers::Members(3), Base];
    MEMBERS_4: ELEMENTS => [Registers::Members(4), Base];
}
