//! Writes an archive in GNU's format, with the index of symbols that a linker searches.

use object::read::elf::ElfFile32;
use object::{Endianness, Object, ObjectSymbol};

pub const MAGIC: &[u8] = b"!<arch>\n";
const HEADER_SIZE: usize = 60;

/// `members` are names with their contents.
pub fn write(members: &[(&[u8], Vec<u8>)]) -> Vec<u8> {
    // Every name goes in the table of long names.
    let (mut names, mut body) = (Vec::new(), Vec::new());
    let (mut symbols, mut positions) = (Vec::new(), Vec::new());
    for (name, contents) in members {
        for symbol in defined_symbols(contents) {
            symbols.extend(symbol.iter().chain(b"\0"));
            positions.push(body.len());
        }
        append(&mut body, &format!("/{}", names.len()), contents);
        names.extend(name.iter().chain(b"/\n"));
    }

    let index_size = 4 + 4 * positions.len() + symbols.len();
    let body_start = MAGIC.len()
        + 2 * HEADER_SIZE
        + index_size.next_multiple_of(2)
        + names.len().next_multiple_of(2);
    let numbers = [positions.len()].into_iter().chain(positions.iter().map(|at| body_start + at));
    let index: Vec<u8> =
        numbers.flat_map(|number| (number as u32).to_be_bytes()).chain(symbols).collect();

    let mut archive = MAGIC.to_vec();
    append(&mut archive, "/", &index);
    append(&mut archive, "//", &names);
    archive.extend(body);
    archive
}

fn append(archive: &mut Vec<u8>, name: &str, contents: &[u8]) {
    let (date, owner, group, mode) = (0, 0, 0, 644);
    archive.extend(
        format!("{name:16}{date:<12}{owner:<6}{group:<6}{mode:<8}{:<10}`\n", contents.len())
            .bytes(),
    );
    archive.extend(contents);
    archive.resize(archive.len().next_multiple_of(2), b'\n');
}

fn defined_symbols(member: &[u8]) -> Vec<&[u8]> {
    let Ok(elf) = ElfFile32::<Endianness>::parse(member) else { return Vec::new() };
    let defined = elf.symbols().filter(|symbol| !symbol.is_local() && !symbol.is_undefined());
    defined.filter_map(|symbol| symbol.name_bytes().ok()).collect()
}
