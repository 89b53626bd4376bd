//! The tables against LLVM's own lists, so that a new name cannot go unclassed.

use super::*;

/// One of the headers of the LLVM that the tests use.
fn llvm_header(path: &str) -> String {
    let path = testbed::llvm_path("../include/llvm").join(path);
    std::fs::read_to_string(&path).unwrap_or_else(|cause| panic!("{}: {cause}", path.display()))
}

/// The name of each record of `Attributes.td` that is an attribute, its class, and its spelling.
fn attribute_records() -> Vec<[String; 3]> {
    let record = |text: &str| {
        let (name, rest) = text.split_once(':')?;
        let (class, rest) = rest.split_once("<\"")?;
        let is_attribute =
            class.ends_with("Attr") && !class.contains(';') && !name.trim().is_empty();
        is_attribute
            .then_some([name, class, rest.split_once('"')?.0].map(|it| it.trim().to_owned()))
    };
    llvm_header("IR/Attributes.td").split("\ndef").filter_map(record).collect()
}

#[test]
fn every_attribute_is_classed() {
    let records = attribute_records();
    assert!(records.len() > 100);
    for [_, class, spelling] in records {
        let is_classed = match class.contains("Str") {
            true => setting(spelling.as_bytes()).is_some(),
            false => keyword(spelling.as_bytes()).is_some(),
        };
        assert!(is_classed, "`{spelling}` is in no table");
    }
}

#[test]
fn keywords_have_their_numbers_in_bitcode() {
    // `ATTR_KIND_NO_INLINE` is the record `NoInline`, but some have their words in another order.
    let letters = |name: &str| {
        let mut letters = name.replace('_', "").to_lowercase().into_bytes();
        letters.sort_unstable();
        letters
    };
    let codes = llvm_header("Bitcode/LLVMBitCodes.h");
    let codes: Vec<(&str, usize)> = codes
        .lines()
        .filter_map(|line| line.trim().strip_prefix("ATTR_KIND_")?.split_once(" = "))
        .map(|(name, number)| (name, number.trim_end_matches(',').parse().unwrap()))
        .collect();
    assert_eq!(codes.len(), KEYWORDS.len());
    for [name, _, spelling] in attribute_records().iter().filter(|it| !it[1].contains("Str")) {
        let position = KEYWORDS.iter().position(|known| *known == spelling.as_bytes()).unwrap();
        let (code, number) = codes[position];
        assert_eq!((letters(code), number), (letters(name), position + 1), "`{spelling}`");
    }
}

/// The first quoted word after each `marker`.
fn quoted_after<'a>(text: &'a str, marker: &str) -> Vec<&'a str> {
    text.split(marker).skip(1).filter_map(|rest| rest.split('"').nth(1)).collect()
}

#[test]
fn every_kind_of_metadata_and_bundle_is_classed() {
    let (kinds, context) =
        (llvm_header("IR/FixedMetadataKinds.def"), llvm_header("IR/LLVMContext.h"));
    let (kinds, bundles) = (quoted_after(&kinds, "\nLLVM_FIXED_MD_KIND("), context.lines());
    let bundles: Vec<&str> = bundles.flat_map(|line| quoted_after(line, " OB_")).collect();
    assert!(kinds.len() > 40 && bundles.len() > 10);
    for kind in kinds {
        assert!(attachment(kind.as_bytes()).is_some(), "`!{kind}` is in no table");
    }
    for tag in bundles {
        assert!(bundle(tag.as_bytes()).is_some(), "the bundle `{tag}` is in no table");
    }
}

/// LLVM has no list of string attributes, module flags or named metadata, so this asks clang.
#[test]
fn all_that_clang_writes_is_classed() {
    use testbed::Run;
    const OPTIONS: [&str; 5] = [
        "--target=armv7-linux-gnueabihf -O2 -g -fPIC -fsemantic-interposition -ffast-math -pg \
         -fstack-protector-strong -mstack-protector-guard=tls -mstack-protector-guard-offset=8 \
         -mtp=cp15 -fno-plt -frecord-command-line -Wframe-larger-than=64 -fsanitize=kcfi",
        "--target=armv7-linux-gnueabihf -O2 -fsanitize=address,undefined -fprofile-instr-generate \
         -fcoverage-mapping -fsanitize-coverage=trace-pc-guard -ftrap-function=stop --coverage",
        "--target=armv7-linux-gnueabihf -O2 -flto -fvisibility=hidden -fsanitize=cfi-icall \
         -fno-sanitize-ignorelist -finstrument-functions -fxray-instrument -fopenmp-simd",
        "--target=thumbv8.1m.main-none-eabi -Os -mbranch-protection=standard -mcmse -ffreestanding \
         -fno-jump-tables -fno-optimize-sibling-calls -fshort-enums -mstackrealign",
        "--target=armv7-none-eabi -O0 -fno-builtin-memcpy -fdenormal-fp-math=preserve-sign \
         -fsplit-stack -mstack-alignment=16 -fno-omit-frame-pointer -fprofile-generate",
    ];
    let folder = testbed::scratch().unwrap();
    let source = "#pragma comment(lib, \"m\")\n#pragma clang section bss=\"z\" text=\"t\"\nint total;\n\
        void bad(void) __attribute__((error(\"no\")));\n\
        int f(int (*p)(char *), int n) { char b[99]; if (n) bad(); return total + p(b); }\n";
    std::fs::write(folder.path().join("in.c"), source).unwrap();
    for options in OPTIONS {
        let mut clang = testbed::llvm("clang");
        clang.current_dir(&folder).args(options.split(' ')).args([
            "-S",
            "-emit-llvm",
            "in.c",
            "-o-",
        ]);
        let mut unclassed = Vec::new();
        for line in clang.text().unwrap().lines() {
            let words = line.split(' ');
            if line.starts_with("attributes") {
                let keys = words.filter_map(|word| word.strip_prefix('"')?.split('"').next());
                let keys = keys.filter(|key| !key.starts_with("no-builtin-"));
                unclassed
                    .extend(keys.filter(|key| setting(key.as_bytes()).is_none()).map(String::from));
            } else if let Some((_, rest)) = line.split_once(" = !{i32 ")
                && let [b'1'..=b'8', b',', b' ', b'!', b'"', ..] = rest.as_bytes()
            {
                let key = rest.split('"').nth(1).unwrap();
                unclassed.extend(flag(key.as_bytes()).is_none().then(|| key.to_owned()));
            } else {
                let is_named = line.starts_with('!');
                let names = words.filter_map(|word| word.strip_prefix('!'));
                let names = names.filter(|name| name.starts_with(char::is_lowercase));
                let is_known = |name: &str| match is_named {
                    true => named_metadata(name.as_bytes()).is_some(),
                    false => attachment(name.as_bytes()).is_some(),
                };
                unclassed.extend(names.filter(|name| !is_known(name)).map(String::from));
            }
        }
        assert!(unclassed.is_empty(), "{options}: {unclassed:?}");
    }
}
