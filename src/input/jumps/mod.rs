//! `--squares`: a whole file is the jumps of one board.
//!
//! Any notation will do, as long as every number is accounted for: as an end of a jump, as the
//! count of a list, or as the board's size.

mod pairing;
mod tokens;

use super::{MAX_RECORD_BYTES, Record, Source};
use crate::proto::{Track, board::Layout};
use tokens::{Token, Tokenizer, Word};

/// Whether a field of this name suggests a list of jumps.
pub(super) fn is_name_in_a_list(name: &str) -> bool {
    let Word { kind, role, is_kind_field, .. } = Word::of(name);
    kind.is_some()
        || role.is_some()
        || is_kind_field
        || name == "jumps"
        || name.parse::<u32>().is_ok()
}

pub(super) fn read(source: &mut Source<'_>) {
    let (options, mut tokenizer, mut bytes) = (source.options(), Tokenizer::new(), 0);
    let (squares, mut has_text) = (options.squares.unwrap_or_default(), false);
    while source.peek(0).is_some() {
        let (line, end) = (source.line(), source.line_end(0));
        bytes += end + 1;
        if bytes > MAX_RECORD_BYTES {
            return source.add_oversized(1);
        }
        has_text |= !source.buffered()[..end].trim_ascii().is_empty();
        tokenizer.add_line(line, &source.buffered()[..end]);
        source.consume_line();
    }
    let tokens = tokenizer.tokens;
    let has_empty_list = tokens.windows(2).any(|pair| {
        matches!(pair, [(_, Token::Open), (_, Token::Close)] | [(_, Token::Number(Ok(0))), _])
    });
    match pairing::jumps(&tokens, squares, options.ignore_unknown_fields) {
        Ok(_) if !has_text => {}
        Ok(jumps) if jumps.is_empty() && !has_empty_list => {
            source.add(1, Record::unreadable("there are no jumps in this text; write each like 4 -> 14, or [] for a board with none"));
        }
        Ok(jumps) => source.add(1, Record::bare(Layout::Track(Track { squares, jumps }))),
        Err((line, reason)) => source.add(line, Record::unreadable(reason)),
    }
}
