//! Debug metadata as text.
//!
//! A node gets its id when its number is first met, so it may be used before it is defined.

use foldhash::HashMap;
use gimli::constants as dw;

use super::nodes::{Head, IMMEDIATE, NodeId, Nodes};
use super::schema::{Holds, Kind, ROWS, Row, flags, function_flags};

/// How deep nodes may be written inside each other.
const DEEPEST: u32 = 64;
/// The most fields that a row has.
const WIDEST: usize = 16;

/// The words that stand for numbers.
pub struct Keywords(HashMap<&'static [u8], u64>);

impl Default for Keywords {
    fn default() -> Self {
        let own = [
            ("true", 1),
            ("DW_OP_LLVM_fragment", super::expression::FRAGMENT),
            ("DW_OP_LLVM_convert", super::expression::CONVERT),
            ("DW_OP_LLVM_arg", super::expression::ARGUMENT),
            ("DW_MACINFO_define", 1),
            ("DW_MACINFO_undef", 2),
            ("FullDebug", 1),
            ("LineTablesOnly", 2),
            ("DebugDirectivesOnly", 3),
            ("DIFlagPrivate", 1),
            ("DIFlagProtected", 2),
            ("DIFlagPublic", 3),
            ("DIFlagFwdDecl", flags::DECLARATION),
            ("DIFlagVirtual", flags::VIRTUAL),
            ("DIFlagIndirectVirtualBase", flags::DECLARATION | flags::VIRTUAL),
            ("DIFlagArtificial", flags::ARTIFICIAL),
            ("DIFlagExplicit", flags::EXPLICIT),
            ("DIFlagPrototyped", flags::PROTOTYPED),
            ("DIFlagVector", flags::VECTOR),
            ("DIFlagStaticMember", flags::STATIC_MEMBER),
            ("DIFlagBitField", flags::BIT_FIELD),
            ("DIFlagNoReturn", flags::NO_RETURN),
            ("DIFlagTypePassByValue", flags::BY_VALUE),
            ("DIFlagTypePassByReference", flags::BY_REFERENCE),
            ("DIFlagEnumClass", flags::ENUM_CLASS),
            ("DISPFlagVirtual", 1),
            ("DISPFlagPureVirtual", 2),
            ("DISPFlagLocalToUnit", function_flags::LOCAL),
            ("DISPFlagDefinition", function_flags::DEFINITION),
            ("DISPFlagOptimized", function_flags::OPTIMIZED),
            ("DISPFlagMainSubprogram", function_flags::MAIN),
        ];
        let mut words: HashMap<_, _> =
            own.iter().map(|&(name, it)| (name.as_bytes(), it)).collect();
        // The standard's numbers, and the vendors' ranges that LLVM draws on.
        for number in (0..0x100).chain(0x4100..0x4110).chain([0x8001]) {
            let byte = u8::try_from(number).ok();
            let names = [
                dw::DwTag(number).static_string(),
                dw::DwLang(number).static_string(),
                byte.and_then(|byte| dw::DwAte(byte).static_string()),
                byte.and_then(|byte| dw::DwOp(byte).static_string()),
            ];
            words.extend(names.into_iter().flatten().map(|name| (name.as_bytes(), number.into())));
        }
        Self(words)
    }
}

/// The id of each numbered node.
pub type Numbers = HashMap<u64, NodeId>;

/// Where new nodes go.
pub enum Numbering<'a> {
    /// To the module, which may yet define any number.
    Open(&'a mut Numbers),
    /// To a function, after this many nodes of the module.
    Closed(&'a Numbers, usize),
}

/// Each method gives `None` for a mistake, and leaves `rest` there.
pub struct Parser<'a, 't> {
    pub rest: &'t [u8],
    pub nodes: &'a mut Nodes,
    pub numbering: Numbering<'a>,
    pub keywords: &'a Keywords,
}

fn integer(text: &[u8]) -> Option<u64> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let is_number = !digits.is_empty() && digits.iter().all(u8::is_ascii_digit);
    let add = |sum: u64, digit: &u8| sum.wrapping_mul(10).wrapping_add((digit - b'0').into());
    let value = is_number.then(|| digits.iter().fold(0, add))?;
    Some(if digits.len() < text.len() { value.wrapping_neg() } else { value })
}

impl<'t> Parser<'_, 't> {
    /// Reads what follows `!number =`.
    pub fn define(&mut self, number: u64) -> Option<()> {
        let id = self.numbered(number);
        self.eat(b"distinct");
        self.expect(b"!")?;
        self.nodes.heads[id.0 as usize] = self.body(0)?;
        Some(())
    }

    /// Reads a reference to a node, a node written in place, a string or a constant.
    pub fn node(&mut self) -> Option<NodeId> {
        self.nested(0)
    }

    fn numbered(&mut self, number: u64) -> NodeId {
        match &mut self.numbering {
            Numbering::Closed(numbers, _) => numbers.get(&number).copied().unwrap_or(NodeId::NONE),
            Numbering::Open(numbers) => *numbers.entry(number).or_insert_with(|| {
                self.nodes.heads.push(Head::OTHER);
                NodeId(self.nodes.len() as u32 - 1)
            }),
        }
    }

    fn add(&mut self, head: Head) -> NodeId {
        let earlier = if let Numbering::Closed(_, count) = self.numbering { count } else { 0 };
        self.nodes.heads.push(head);
        NodeId((earlier + self.nodes.len() - 1) as u32)
    }

    fn peek(&mut self) -> Option<u8> {
        loop {
            self.rest = self.rest.trim_ascii_start();
            match self.rest.first() {
                Some(b';') => _ = self.take_while(|letter| !matches!(letter, b'\n' | b'\r')),
                letter => return letter.copied(),
            }
        }
    }

    pub fn eat(&mut self, token: &[u8]) -> bool {
        self.peek();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &[u8]) -> Option<()> {
        self.eat(token).then_some(())
    }

    fn take_while(&mut self, mut belongs: impl FnMut(u8) -> bool) -> &'t [u8] {
        let length = self.rest.iter().take_while(|&&letter| belongs(letter)).count();
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn word(&mut self) -> &'t [u8] {
        self.peek();
        self.take_while(|letter| letter.is_ascii_alphanumeric() || matches!(letter, b'_' | b'-'))
    }

    /// Passes the rest of a value that is of no use.
    fn skip(&mut self) {
        let (mut depth, mut is_quoted) = (0u32, false);
        self.take_while(|letter| {
            match letter {
                b'"' => is_quoted = !is_quoted,
                _ if is_quoted => {}
                b'(' | b'{' | b'[' | b'<' => depth += 1,
                b')' | b'}' | b']' | b'>' | b',' if depth == 0 => return false,
                b')' | b'}' | b']' | b'>' => depth -= 1,
                _ => {}
            }
            true
        });
    }

    /// Calls `item` for each item up to `close`.
    fn list(&mut self, close: &[u8], mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        if self.eat(close) {
            return Some(());
        }
        loop {
            item(self)?;
            if !self.eat(b",") {
                return self.expect(close);
            }
        }
    }

    /// A number, or keywords joined by `|`. `unknown` stands for a keyword that is not listed.
    fn number(&mut self, unknown: u64) -> u64 {
        let mut value = 0;
        loop {
            let word = self.word();
            value |=
                integer(word).or_else(|| self.keywords.0.get(word).copied()).unwrap_or(unknown);
            if !self.eat(b"|") {
                return value;
            }
        }
    }

    fn nested(&mut self, depth: u32) -> Option<NodeId> {
        self.eat(b"distinct");
        let is_marked = self.eat(b"!");
        let head = match self.peek()? {
            b'"' => self.string()?,
            b'0'..=b'9' if is_marked => {
                let number = integer(self.word())?;
                return Some(self.numbered(number));
            }
            _ if is_marked => self.body(depth)?,
            _ => match self.word() {
                b"null" => return Some(NodeId::NONE),
                ty => self.constant(ty),
            },
        };
        Some(self.add(head))
    }

    fn constant(&mut self, ty: &[u8]) -> Head {
        let bits = if ty == b"ptr" { Some(32) } else { ty.strip_prefix(b"i").and_then(integer) };
        let value = match self.word() {
            b"true" => Some(u64::MAX),
            b"false" | b"null" => Some(0),
            digits => integer(digits),
        };
        self.skip();
        value
            .zip(bits)
            .map_or(Head::OTHER, |(value, bits)| self.nodes.store(Kind::Integer, [value, bits]))
    }

    fn string(&mut self) -> Option<Head> {
        self.expect(b"\"")?;
        let mut text = self.take_while(|letter| letter != b'"');
        self.expect(b"\"")?;
        if !text.contains(&b'\\') {
            return Some(self.nodes.store_string(text));
        }
        let (mut plain, digit) = (Vec::new(), |letter: &u8| char::from(*letter).to_digit(16));
        while let [first, rest @ ..] = text {
            let (letter, rest) = match (first, rest) {
                (b'\\', [b'\\', rest @ ..]) => (b'\\', rest),
                (b'\\', [high, low, after @ ..]) => match (digit(high), digit(low)) {
                    (Some(high), Some(low)) => ((high << 4 | low) as u8, after),
                    _ => (*first, rest),
                },
                _ => (*first, rest),
            };
            plain.push(letter);
            text = rest;
        }
        Some(self.nodes.store_string(&plain))
    }

    /// What follows the `!` of a tuple or a specialised node.
    fn body(&mut self, depth: u32) -> Option<Head> {
        let depth = Some(depth + 1).filter(|&depth| depth < DEEPEST)?;
        let mut words = Vec::new();
        if self.eat(b"{") {
            self.list(b"}", |this| this.nested(depth).map(|id| words.push(id.word())))?;
            return Some(self.nodes.store(Kind::Tuple, words));
        }
        let name = self.word();
        self.expect(b"(")?;
        if let Some(row) = ROWS.iter().find(|row| row.name.as_bytes() == name) {
            return self.fields(row, depth);
        }
        let is_expression = name == b"DIExpression";
        self.list(b")", |this| {
            if is_expression {
                words.push(this.number(u64::MAX))
            } else {
                this.skip()
            }
            Some(())
        })?;
        Some(if is_expression { self.nodes.store(Kind::Expression, words) } else { Head::OTHER })
    }

    fn fields(&mut self, row: &Row, depth: u32) -> Option<Head> {
        let mut words = [0; WIDEST];
        self.list(b")", |this| {
            let name = this.word();
            this.expect(b":")?;
            let Some(slot) = row.fields.iter().position(|field| field.1.as_bytes() == name) else {
                this.skip();
                return Some(());
            };
            words[slot] = match (row.fields[slot].0.holds(), this.peek()?) {
                (Holds::Number, _) => this.number(0),
                (Holds::Either, b'-' | b'0'..=b'9') => this.number(0) | IMMEDIATE,
                _ => this.nested(depth)?.word(),
            };
            Some(())
        })?;
        Some(self.nodes.store(row.kind, words.into_iter().take(row.fields.len())))
    }
}
