//! `--squares`: a whole file is the jumps of one board.
//!
//! The text becomes [`tokens`], the tokens become pairs, and the pairs must make up [`lists`].

mod lists;
mod pairing;
mod tokens;
mod words;

use super::{MAX_RECORD_BYTES, Record, Source};
use crate::proto::{Track, board::Layout};
use tokens::{Token, Tokenizer};
use words::Phrase;

/// Whether a field of this name suggests a list of jumps.
pub(super) fn is_name_in_a_list(name: &str) -> bool {
    let phrase = Phrase::of(name);
    let is_known = phrase.kind().is_some() || phrase.role.is_some() || phrase.is_kind_field;
    is_known || phrase.text.contains("ladder") || name == "jumps" || name.parse::<u32>().is_ok()
}

pub(super) fn read(source: &mut Source<'_>) {
    let (options, mut bytes) = (source.options(), 0);
    let mut tokenizer = Tokenizer::new(options);
    while source.peek(0).is_some() {
        let (line, text) = source.take_line();
        bytes += text.len() + 1;
        if bytes > MAX_RECORD_BYTES {
            return source.add_oversized(1);
        }
        tokenizer.add_line(line, &String::from_utf8_lossy(&text));
    }
    let (tokens, squares) = (tokenizer.tokens, options.squares.unwrap_or_default());
    let has_empty_list = tokens.windows(2).any(|two| {
        matches!(two, [(_, Token::Open), (_, Token::Close)] | [(_, Token::Number(0)), _])
    });
    match lists::jumps(pairing::find(&tokens, options.ignore_unknown_fields), options) {
        Ok(_) if !source.has_text() => {}
        Ok(jumps) if jumps.is_empty() && !has_empty_list => {
            let reason = "there are no jumps in this text; write each like 4 -> 14, or [] for a board with none";
            source.refuse_file(reason);
        }
        Ok(jumps) => source.add(1, Record::bare(Layout::Track(Track { squares, jumps }))),
        Err((line, reason)) => source.add(line, Record::unreadable(reason)),
    }
}
