//! Debug metadata as the records of bitcode.

use super::nodes::{Head, IMMEDIATE, Nodes};
use super::schema::{Field, Holds, Kind, ROWS};

const TUPLE: u64 = 3;
const DISTINCT_TUPLE: u64 = 5;
const EXPRESSION: u64 = 29;

impl Nodes {
    pub fn add_string(&mut self, text: &[u8]) {
        let head = self.store_string(text);
        self.heads.push(head);
    }

    /// Adds a wrapped value: its number, and its bits and width if it is a constant integer.
    pub fn add_value(&mut self, number: u64, integer: Option<(u64, u32)>) {
        let head = match integer {
            Some((value, bits)) => {
                self.store(Kind::Integer, [extend(value, bits.into()), bits.into()])
            }
            None => self.store(Kind::Value, [number]),
        };
        self.heads.push(head);
    }

    /// Adds the node of any other record that takes a number.
    pub fn add_record(&mut self, code: u64, operands: &[u64]) {
        let head = self.record(code, operands);
        self.heads.push(head);
    }

    fn record(&mut self, code: u64, operands: &[u64]) -> Head {
        let operand = |at: usize| operands.get(at).copied().unwrap_or(0);
        let Some(row) = ROWS.iter().find(|row| u64::from(row.code) == code) else {
            return match code {
                TUPLE | DISTINCT_TUPLE => self.store(Kind::Tuple, operands.iter().copied()),
                EXPRESSION => self.store(Kind::Expression, operands.iter().skip(1).copied()),
                _ => Head::OTHER,
            };
        };
        // The first operand says which version of the record this is. Since LLVM 21 sizes are nodes.
        let version = operand(0);
        let has_plain_sizes = match row.kind {
            Kind::BasicType | Kind::DerivedType => version & 2 == 0,
            Kind::CompositeType => version & 4 == 0,
            _ => false,
        };
        let words = row.fields.iter().map(|&(field, _, at)| match (field, operand(at.into())) {
            (Field::Scope, scope) if row.kind == Kind::Location => scope.wrapping_add(1),
            (Field::IsUnsigned | Field::ExportsSymbols, _) => version >> 1 & 1,
            (Field::Value, value) => {
                // The sign is in the low bit, and a negative zero stands for the least number.
                let value = match value {
                    1 => 1 << 63,
                    _ if value & 1 == 1 => (value >> 1).wrapping_neg(),
                    _ => value >> 1,
                };
                if version & 2 == 0 { extend(value, operand(1)) } else { value }
            }
            (_, size) if has_plain_sizes && field.holds() == Holds::Either => size | IMMEDIATE,
            (_, word) => word,
        });
        self.store(row.kind, words)
    }
}

/// Copies the sign of a number of `bits` bits into the rest.
fn extend(value: u64, bits: u64) -> u64 {
    let spare = 64 - bits.clamp(1, 64);
    ((value << spare) as i64 >> spare) as u64
}
