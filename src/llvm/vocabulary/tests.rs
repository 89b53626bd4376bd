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
