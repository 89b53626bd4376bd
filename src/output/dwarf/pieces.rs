//! One location list for a variable, from those of its pieces.

use std::ops::Range;

use super::expression::piece;
use super::locations::Stay;
use crate::ir::VariablePiece;
use crate::table::Pool;

/// Makes one list of the stays of a variable's pieces. Where two overlap, neither counts.
/// gdb takes pieces that are left off the end for something else than lost, so they are filled up to `size`.
pub fn join_pieces(
    size: u32,
    pieces: &[(Option<VariablePiece>, Stay)],
    from: &Pool<u8>,
    bytes: &mut Pool<u8>,
    out: &mut Vec<Stay>,
) {
    // Most variables are whole, and then their stays are in order and apart.
    if pieces.iter().all(|it| it.0.is_none()) && pieces.is_sorted_by(|a, b| a.1.end <= b.1.start) {
        let first = out.len();
        for (_, stay) in pieces.iter().filter(|it| it.1.start < it.1.end) {
            let mark = bytes.len();
            bytes.extend_from_slice(&from[stay.bytes]);
            add_stay(stay.start..stay.end, mark, bytes, (out, first));
        }
    } else {
        join_at_borders(size, pieces, from, bytes, out);
    }
}

fn join_at_borders(
    size: u32,
    pieces: &[(Option<VariablePiece>, Stay)],
    from: &Pool<u8>,
    bytes: &mut Pool<u8>,
    out: &mut Vec<Stay>,
) {
    let mut borders: Vec<(u32, bool, usize)> = Vec::with_capacity(2 * pieces.len());
    for (at, (_, stay)) in pieces.iter().enumerate().filter(|(_, it)| it.1.start < it.1.end) {
        borders.extend([(stay.start, true, at), (stay.end, false, at)]);
    }
    borders.sort_unstable();
    let (mut present, first) = (Vec::<usize>::new(), out.len());
    for (at, &(start, begins, number)) in borders.iter().enumerate() {
        match begins {
            true => present
                .insert(present.partition_point(|&it| pieces[it].0 < pieces[number].0), number),
            false => present.retain(|&it| it != number),
        }
        let Some(&(end, ..)) = borders.get(at + 1).filter(|next| next.0 > start) else { continue };
        let (mark, mut covered) = (bytes.len(), 0);
        for (part, stay) in present.iter().map(|&it| pieces[it]) {
            let VariablePiece { start, len } =
                part.unwrap_or(VariablePiece { start: 0, len: u32::MAX });
            if start < covered {
                bytes.truncate(mark);
                break;
            }
            if start > covered {
                piece(start - covered, bytes);
            }
            bytes.extend_from_slice(&from[stay.bytes]);
            covered = start.saturating_add(len);
        }
        if bytes.len() > mark && covered < size {
            piece(size - covered, bytes);
        }
        add_stay(start..end, mark, bytes, (out, first));
    }
}

/// Adds the description that starts at `mark` to the list that starts at `first`, or extends an equal one.
fn add_stay(
    Range { start, end }: Range<u32>,
    mark: usize,
    bytes: &mut Pool<u8>,
    (out, first): (&mut Vec<Stay>, usize),
) {
    let own = bytes.since(mark);
    match out[first..].last_mut() {
        _ if own.is_empty() => {}
        Some(last) if last.end == start && bytes[last.bytes] == bytes[own] => {
            last.end = end;
            bytes.truncate(mark);
        }
        _ => out.push(Stay { start, end, bytes: own }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::Run;

    #[test]
    fn a_whole_variable_gets_the_same_list_either_way() {
        let mut from = Pool::default();
        from.extend([0x50, 0x50, 0x51]);
        let stay = |start, end, at| (None, Stay { start, end, bytes: Run::new(at..at + 1) });
        // Equal neighbours, an empty stay, a change of place, and a gap.
        let stays = [stay(0, 4, 0), stay(4, 8, 1), stay(8, 8, 2), stay(8, 12, 2), stay(16, 20, 2)];
        for join in [join_pieces, join_at_borders] {
            let (mut bytes, mut out) = (Pool::default(), Vec::new());
            join(4, &stays, &from, &mut bytes, &mut out);
            let found: Vec<_> = out.iter().map(|it| (it.start, it.end, &bytes[it.bytes])).collect();
            assert_eq!(found, [(0, 8, &[0x50][..]), (8, 12, &[0x51]), (16, 20, &[0x51])]);
        }
    }
}
