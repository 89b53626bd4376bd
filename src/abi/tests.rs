use super::*;

const I32: Type = Type::I32;
const I64: Type = Type::I64;
const F32: Type = Type::F32;
const F64: Type = Type::F64;

type Argument = (Shape, Vec<Type>);

fn scalar(ty: Type) -> Argument {
    (Shape::SCALAR, vec![ty])
}

fn array(kind: ShapeKind, ty: Type, parts: u32) -> Argument {
    let align = Align::from_bytes(ty.bytes().into()).unwrap();
    (Shape { parts, kind, align, ..Shape::SCALAR }, vec![ty; parts as usize])
}

fn by_value(size: u32, align: Align) -> Argument {
    (Shape { kind: ShapeKind::ByValue { size }, align, ..Shape::SCALAR }, vec![I32])
}

fn describe(locations: &[Location]) -> String {
    let describe = |location: &Location| match *location {
        Location::Vfp(reg) => format!("{reg:?}"),
        Location::Words(Words { in_regs: 0, stack_offset, .. }) => format!("[{stack_offset}]"),
        Location::Words(words) => {
            (0..words.in_regs).map(|n| format!("r{}", words.first_reg + n)).collect()
        }
    };
    locations.iter().map(describe).collect::<Vec<_>>().join(" ")
}

fn place(convention: Convention, arguments: &[Argument]) -> String {
    let signature = Signature { convention, ..Signature::default() };
    let mut assigner = Assigner::new(&signature, &Target::default());
    let mut locations = Vec::new();
    for (shape, types) in arguments {
        assigner.argument(*shape, types.iter().copied(), &mut locations);
    }
    describe(&locations)
}

#[test]
fn pairs_start_in_even_registers_and_never_split() {
    assert_eq!(place(Convention::C, &[I32, I64, I32].map(scalar)), "r0 r2r3 [0]");
    assert_eq!(place(Convention::Base, &[I32, I32, F32, F64, I32].map(scalar)), "r0 r1 r2 [0] [8]");
}

#[test]
fn singles_fill_the_gaps_between_doubles() {
    assert_eq!(place(Convention::C, &[F32, F64, I32, F32].map(scalar)), "s0 d1 r0 s1");
}

#[test]
fn back_filling_ends_when_a_float_reaches_the_stack() {
    let doubles = || array(ShapeKind::Homogeneous, F64, 4);
    let arguments = [scalar(F32), doubles(), doubles(), scalar(F32)];
    assert_eq!(place(Convention::C, &arguments), "s0 d1 d2 d3 d4 [0] [8] [16] [24] [32]");
}

#[test]
fn an_array_starts_at_its_own_alignment() {
    let after_a_word = |array| place(Convention::C, &[scalar(I32), array]);
    assert_eq!(after_a_word(array(ShapeKind::Composite, I64, 2)), "r0 r2r3 [0]");
    assert_eq!(after_a_word(array(ShapeKind::Composite, I32, 4)), "r0 r1 r2 r3 [0]");
}

#[test]
fn nothing_splits_once_the_stack_is_in_use() {
    let split = [scalar(I32), by_value(20, Align::DOUBLE), scalar(I32)];
    assert_eq!(place(Convention::C, &split), "r0 r2r3 [12]");
    let mut late = vec![scalar(F64); 9];
    late.extend([by_value(20, Align::WORD), scalar(I32)]);
    assert!(place(Convention::C, &late).ends_with("d7 [0] [8] [28]"));
}

#[test]
fn a_result_that_outgrows_the_registers_goes_to_memory() {
    let result = |types: &[Type]| {
        let (signature, target) = (Signature::default(), Target::default());
        let mut out = Vec::new();
        let returned = classify_result(&signature, &target, types.iter().copied(), &mut out);
        (returned, describe(&out))
    };
    assert_eq!(result(&[I32, I64, F64]), (Returned::InRegisters, "r0 r1r2 d0".into()));
    assert_eq!(result(&[Type::I8, I64, I64]), (Returned::InMemory(24), "[0] [8] [16]".into()));
}

#[test]
fn a_result_of_several_parts_takes_the_core_registers_that_llvm_gives_it() {
    let result = |features, types: &[Type]| {
        let (target, mut out) = (Target::new("armv7-none-eabi", "", features).unwrap(), Vec::new());
        classify_result(&Signature::default(), &target, types.iter().copied(), &mut out);
        describe(&out)
    };
    let (without_fpu, with_fpu) = ("", "+vfp3");
    assert_eq!(result(without_fpu, &[I32, F64, I32]), "r0 r1r2 r3");
    assert_eq!(result(with_fpu, &[I32, F64, F32]), "r0 r2r3 r1");
    assert_eq!(result(with_fpu, &[I32, F64, I32, I32]), "[0] [8] [16] [20]");
}
