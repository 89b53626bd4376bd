//! Sections: what `.section` says of one, and which one each statement is in.

use foldhash::HashMap;
use object::elf;

use super::output::{SectionHeader, SectionIdentity};
use super::scan::Scanner;
use super::stream::Stream;
use super::symbols::Symbols;
use super::text::{Outcome, split_list, unquoted};
use crate::machine::{Function, Source};
use crate::target::Target;

const MOST_SECTIONS: usize = 1 << 16;

/// The letters of `.section`, but for those that call for further operands.
const FLAGS: [(char, u64); 9] = [
    ('a', elf::SHF_ALLOC.0),
    ('w', elf::SHF_WRITE.0),
    ('x', elf::SHF_EXECINSTR.0),
    ('M', elf::SHF_MERGE.0),
    ('S', elf::SHF_STRINGS.0),
    ('T', elf::SHF_TLS.0),
    ('R', elf::SHF_GNU_RETAIN.0),
    ('e', elf::SHF_EXCLUDE.0),
    ('y', 0x2000_0000),
];

const TYPES: [(&str, elf::SectionType); 6] = [
    ("progbits", elf::SHT_PROGBITS),
    ("nobits", elf::SHT_NOBITS),
    ("note", elf::SHT_NOTE),
    ("init_array", elf::SHT_INIT_ARRAY),
    ("fini_array", elf::SHT_FINI_ARRAY),
    ("preinit_array", elf::SHT_PREINIT_ARRAY),
];

/// The type and flags of a section with this name, or with this name, a dot and more.
const FAMILIES: [(&str, elf::SectionType, &str); 16] = [
    (".text", elf::SHT_PROGBITS, "ax"),
    (".init", elf::SHT_PROGBITS, "ax"),
    (".fini", elf::SHT_PROGBITS, "ax"),
    (".rodata", elf::SHT_PROGBITS, "a"),
    (".eh_frame", elf::SHT_PROGBITS, "a"),
    (".ARM.extab", elf::SHT_PROGBITS, "a"),
    (".data", elf::SHT_PROGBITS, "aw"),
    (".bss", elf::SHT_NOBITS, "aw"),
    (".noinit", elf::SHT_NOBITS, "aw"),
    (".tdata", elf::SHT_PROGBITS, "awT"),
    (".tbss", elf::SHT_NOBITS, "awT"),
    (".init_array", elf::SHT_INIT_ARRAY, "aw"),
    (".fini_array", elf::SHT_FINI_ARRAY, "aw"),
    (".preinit_array", elf::SHT_PREINIT_ARRAY, "aw"),
    (".note.GNU-stack", elf::SHT_PROGBITS, ""),
    (".note", elf::SHT_NOTE, ""),
];

fn flags_of(letters: &str) -> u32 {
    FLAGS
        .iter()
        .filter(|flag| letters.contains(flag.0))
        .fold(0, |flags, flag| flags | flag.1 as u32)
}

impl SectionHeader {
    /// A section that is what its name implies.
    pub fn named(name: &str) -> Self {
        let is_in = |family: &str| match name.strip_prefix(family) {
            // Linux has data in `.init.*`.
            Some(rest) if matches!(family, ".init" | ".fini" | ".noinit") => rest.is_empty(),
            Some(rest) => rest.is_empty() || rest.starts_with('.'),
            None => false,
        };
        let family = FAMILIES.iter().find(|family| is_in(family.0));
        let (kind, letters) = family.map_or((elf::SHT_PROGBITS, ""), |family| (family.1, family.2));
        let identity = SectionIdentity { name: name.to_owned(), ..SectionIdentity::default() };
        Self { identity, kind: kind.0, flags: flags_of(letters), entry_size: 0, is_comdat: false }
    }

    /// Reads `name, "flags", %type, entry size, linked symbol, group, comdat, unique, number`, where
    /// the flags say which of the later ones there are. `current` has the group that `?` means.
    fn parse(operands: &[&str], current: &Self, symbols: &Symbols) -> Outcome<Self> {
        let mut operands = operands.iter().copied().filter(|text| !text.is_empty()).peekable();
        let name = |text: &str| match text.starts_with('"') {
            true => Scanner::new(text, symbols).whole(Scanner::name).ok_or("expected a name"),
            false => Ok(text.to_owned()),
        };
        let number = |text: Option<&str>| {
            let number = text.and_then(|text| Scanner::new(text, symbols).whole(Scanner::number));
            number.and_then(|number| u32::try_from(number).ok()).ok_or("expected a constant")
        };
        let mut header = Self::named(&name(operands.next().ok_or("expected a name")?)?);
        let mut letters = String::new();
        while let Some(word) = operands.next_if(|text| text.starts_with('#')) {
            let words = [
                ("#alloc", 'a'),
                ("#write", 'w'),
                ("#execinstr", 'x'),
                ("#tls", 'T'),
                ("#exclude", 'e'),
            ];
            letters
                .push(words.iter().find(|it| it.0 == word).ok_or("unknown flag of a section")?.1);
        }
        match operands.next().map(unquoted) {
            Some(digits) if digits.starts_with(|it: char| it.is_ascii_digit()) => {
                header.flags |= number(Some(digits))? & !(elf::SHF_GROUP.0 as u32);
                letters
                    .extend((number(Some(digits))? & elf::SHF_GROUP.0 as u32 != 0).then_some('G'));
            }
            written => letters.push_str(written.unwrap_or_default()),
        }
        if !letters
            .chars()
            .all(|letter| "Go?".contains(letter) || FLAGS.iter().any(|it| it.0 == letter))
        {
            return Err("unknown flag of a section");
        }
        header.flags |= flags_of(&letters);

        if let Some(kind) = operands.next_if(|text| text.starts_with(['%', '"'])) {
            let kind = kind.trim_matches(['%', '"']);
            header.kind = match TYPES.iter().find(|it| it.0 == kind) {
                Some(&(_, elf::SHT_NOBITS))
                    if [".text", ".data", ".rodata"].contains(&&*header.identity.name) =>
                {
                    return Err("this section cannot be `nobits`");
                }
                Some(known) => known.1.0,
                None => number(Some(kind)).map_err(|_| "unknown type of section")?,
            };
        }
        if header.flags & elf::SHF_MERGE.0 as u32 != 0 {
            header.entry_size = number(operands.next())?;
        }
        if letters.contains('o') {
            header.flags |= elf::SHF_LINK_ORDER.0 as u32;
            let symbol = operands.next().ok_or("expected the symbol that the section goes with")?;
            header.identity.linked_to = Some(name(symbol)?).filter(|name| name != "0");
        }
        if letters.contains('G') {
            header.identity.group =
                Some(name(operands.next().ok_or("expected the name of a group")?)?);
            header.is_comdat = operands.next_if_eq(&"comdat").is_some();
        } else if letters.contains('?') {
            (header.identity.group, header.is_comdat) =
                (current.identity.group.clone(), current.is_comdat);
        }
        if operands.next_if_eq(&"unique").is_some() {
            header.identity.unique = Some(number(operands.next())?);
        }
        operands.next().map_or(Ok(header), |_| Err("too many operands"))
    }
}

/// A stream, and a subsection of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub stream: usize,
    pub subsection: i64,
}

/// The stream of the function that is being assembled. Those of the sections follow it.
pub const FUNCTION: usize = 0;

pub struct Sections {
    pub streams: Vec<Stream>,
    by_identity: HashMap<SectionIdentity, usize>,
    pub current: Place,
    previous: Place,
    /// The two places above at each `.pushsection`.
    stack: Vec<(Place, Place)>,
    /// The section of the function that is being assembled.
    pub of_function: Option<SectionHeader>,
    target: Target,
}

impl Sections {
    pub fn new(target: Target, symbols: &mut Symbols) -> Self {
        Self {
            streams: vec![Stream::new(None, Function::default(), symbols.new_fragment())],
            by_identity: HashMap::default(),
            current: Place::default(),
            previous: Place::default(),
            stack: Vec::new(),
            of_function: None,
            target,
        }
    }

    /// Forgets where earlier source has been, and starts in `stream`.
    pub fn start_in(&mut self, stream: usize, symbols: &mut Symbols) {
        self.stack.clear();
        self.go_to(Place { stream, subsection: 0 }, symbols);
        self.previous = self.current;
    }

    pub fn stream(&mut self) -> &mut Stream {
        &mut self.streams[self.current.stream]
    }

    pub fn header(&self) -> &SectionHeader {
        let header = self.streams[self.current.stream].header.as_ref();
        header
            .or(self.of_function.as_ref())
            .expect("the function's stream is entered only within one")
    }

    pub fn go_to(&mut self, place: Place, symbols: &mut Symbols) {
        self.previous = std::mem::replace(&mut self.current, place);
        self.stream().enter_subsection(place.subsection, symbols);
    }

    pub fn go_back(&mut self, symbols: &mut Symbols) {
        self.go_to(self.previous, symbols);
    }

    pub fn push(&mut self) {
        self.stack.push((self.current, self.previous));
    }

    pub fn pop(&mut self, symbols: &mut Symbols) -> Outcome {
        let (current, previous) = self.stack.pop().ok_or("there is no `.pushsection`")?;
        self.go_to(current, symbols);
        self.previous = previous;
        Ok(())
    }

    /// A new stream, which follows any others with the same header.
    pub fn add(&mut self, header: SectionHeader, symbols: &mut Symbols) -> Outcome<usize> {
        if self.streams.len() > MOST_SECTIONS {
            return Err("too many sections");
        }
        let mut function = Function::default();
        function.attributes.target = self.target;
        self.streams.push(Stream::new(Some(header), function, symbols.new_fragment()));
        Ok(self.streams.len() - 1)
    }

    pub fn has(&self, name: &str) -> bool {
        self.by_identity.contains_key(&SectionHeader::named(name).identity)
    }

    /// The stream of a section. Its flags grow by those of each `.section` that names it.
    pub fn find(&mut self, header: SectionHeader, symbols: &mut Symbols) -> Outcome<usize> {
        let Some(&index) = self.by_identity.get(&header.identity) else {
            self.by_identity.insert(header.identity.clone(), self.streams.len());
            return self.add(header, symbols);
        };
        let known = self.streams[index].header.as_mut().expect("it is a section");
        known.flags |= header.flags;
        known.entry_size = known.entry_size.max(header.entry_size);
        Ok(index)
    }

    /// Acts on `.section`, or on `.pushsection` after [`Self::push`].
    pub fn switch(&mut self, operands: &str, is_push: bool, symbols: &mut Symbols) -> Outcome {
        let mut operands = split_list(operands);
        let is_subsection = |text: &&&str| is_push && !text.starts_with(['"', '#']);
        let written = operands.get(1).filter(is_subsection).copied();
        let subsection = subsection_number(written.unwrap_or_default(), symbols)?;
        if written.is_some() {
            operands.remove(1);
        }
        let header = SectionHeader::parse(&operands, self.header(), symbols)?;
        self.enter(header, subsection, is_push, symbols)
    }

    pub fn enter(
        &mut self,
        header: SectionHeader,
        subsection: i64,
        is_push: bool,
        symbols: &mut Symbols,
    ) -> Outcome {
        // Inline assembly says `.text` to come back to its function, wherever that is.
        let comes_back =
            !is_push && header.identity.name == ".text" && header.identity.group.is_none();
        let stream = match &self.of_function {
            Some(own) if comes_back || own.identity == header.identity => FUNCTION,
            _ => self.find(header, symbols)?,
        };
        self.go_to(Place { stream, subsection }, symbols);
        Ok(())
    }
}

/// The number in `text`, or 0 if that is empty.
pub fn subsection_number(text: &str, symbols: &Symbols) -> Outcome<i64> {
    let number =
        if text.is_empty() { Some(0) } else { Scanner::new(text, symbols).whole(Scanner::number) };
    number.filter(|&number| number >= 0).ok_or("expected the number of a subsection")
}
