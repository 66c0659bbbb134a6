//! Notices code that changes a pasted board, such as `board[2][1] = 9`. Code is never run, so the
//! board's answer would be wrong.

use std::collections::HashSet;

use super::{LINE_BREAKS, Lookahead, Reader, Record, brackets, excerpt};

const MAX_NAMES: usize = 1024;
/// A name and its indices are no longer than this.
const MAX_BYTES: usize = 128;
const CHANGES_A_BOARD: &str = "changes a board above, whose answer is therefore not right; code is never run, so write the value into the matrix";

#[derive(Default)]
pub(super) struct Assignments {
    /// The names that stand before `=`, `:` or `{` on the latest line that had any.
    declared: Vec<Vec<u8>>,
    declared_on: u64,
    boards: HashSet<Vec<u8>>,
}

impl Assignments {
    /// Notes that a board begins, and so belongs to the names that were declared just before it.
    pub(super) fn board_begins(&mut self) {
        let room = MAX_NAMES.saturating_sub(self.boards.len());
        self.boards.extend(self.declared.drain(..).take(room));
    }

    /// Looks at the code that starts at the reader's next byte, and consumes nothing.
    pub(super) fn look(&mut self, reader: &mut Reader<'_>) {
        let is_letter = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        let length =
            (0..MAX_BYTES).take_while(|&at| reader.peek(at).is_some_and(is_letter)).count();
        if length == 0 || is_letter(reader.before(0)) {
            return;
        }
        let mut end = length;
        while reader.has(end, b"[") {
            let close = (end..MAX_BYTES).find(|&at| reader.has_one_of(at, b"]\n\r"));
            let Some(close) = close else { return };
            end = close + 1;
        }
        let name = reader.buffered()[..length].to_vec();
        let sign = reader.skip_prose_trivia(end, LINE_BREAKS);
        let equals = sign + usize::from(reader.has_one_of(sign, b"+-*"));
        let assigns = reader.has(equals, b"=") && !reader.has(equals, b"==");
        if assigns && end > length && self.boards.contains(&name) && !is_matrix(reader, equals + 1)
        {
            let text = format!("{} {CHANGES_A_BOARD}", excerpt(&reader.buffered()[..end]));
            reader.add(reader.line, Record::Complaint(text));
        } else if assigns || reader.has_one_of(sign, b":{") {
            if std::mem::replace(&mut self.declared_on, reader.line) != reader.line {
                self.declared.clear();
            }
            self.declared.truncate(MAX_NAMES);
            self.declared.push(name);
        }
    }
}

/// In `int board[2][2] = {{…}}` the brackets are a size, and the name is declared anew.
fn is_matrix(reader: &mut Reader<'_>, after_sign: usize) -> bool {
    let value = reader.skip_prose_trivia(after_sign, b"");
    brackets::opening(reader, value).is_some()
}
