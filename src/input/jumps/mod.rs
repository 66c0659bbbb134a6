//! `--squares`: a whole file is the jumps of one board.
//!
//! The text becomes [`tokens`], the tokens become pairs, and the pairs must make up [`lists`].

mod lists;
mod pairing;
mod tokens;
mod words;

use super::{MAX_RECORD_BYTES, Reader, Record};
use crate::proto::{Board, Track, board::Layout};
use tokens::{Token, Tokenizer};

pub(super) fn read(reader: &mut Reader<'_>) {
    let (options, mut bytes) = (reader.options().clone(), 0);
    let mut tokenizer = Tokenizer::new(&options);
    while reader.peek(0).is_some() {
        let (line, text) = reader.take_line();
        bytes += text.len() + 1;
        if bytes > MAX_RECORD_BYTES {
            return reader.add_oversized(1);
        }
        tokenizer.add_line(line, &String::from_utf8_lossy(&text));
    }
    let (tokens, squares) = (tokenizer.tokens, options.squares.unwrap_or_default());
    let has_empty_list = tokens.windows(2).any(|two| {
        matches!(two, [(_, Token::Open), (_, Token::Close)] | [(_, Token::Number(0)), _])
    });
    match lists::jumps(pairing::find(&tokens, options.ignore_unknown_fields), &options) {
        Ok(jumps) if jumps.is_empty() && !has_empty_list => {
            let reason = "there are no jumps in this text; write each like 4 -> 14, or [] for a board with none";
            reader.refuse_file(reason);
        }
        Ok(jumps) => {
            let layout = Some(Layout::Track(Track { squares, jumps }));
            reader
                .add(1, Record::Board(Board { layout, rules: options.rules, ..Board::default() }));
        }
        Err((line, reason)) => reader.add(line, Record::unreadable(reason)),
    }
}
