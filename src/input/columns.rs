//! Delimited text with an `id` column and a `board` column, as data frames export it.

use super::row::{Splitter, trimmed};
use super::{Record, Source, excerpt};

struct Header {
    delimiter: Option<u8>,
    names: Vec<String>,
    id: usize,
    board: usize,
}

impl Header {
    fn of(splitter: &mut Splitter, line: &[u8]) -> Option<Self> {
        let delimiter = Some(Splitter::delimiter_of(line).filter(|_| !line.contains(&b'['))?);
        let names: Vec<_> = splitter
            .split(line, delimiter)
            .iter()
            .map(|name| trimmed(name).to_lowercase())
            .collect();
        let id = names.iter().position(|name| name == "id")?;
        let board = names.iter().position(|name| name == "board" || name == "matrix")?;
        Some(Self { delimiter, names, id, board })
    }
}

pub(super) fn is_header(splitter: &mut Splitter, line: &[u8]) -> bool {
    Header::of(splitter, line).is_some()
}

pub(super) fn read(source: &mut Source<'_>) {
    let (mut splitter, mut header) = (Splitter::new(), None::<Header>);
    while source.peek(0).is_some() {
        let (line, end) =
            (source.line(), if header.is_some() { row_end(source) } else { source.line_end(0) });
        let text = source.buffered()[..end].to_vec();
        source.consume(end);
        source.consume_line();
        // Files that were joined repeat their header.
        if let Some(found) = Header::of(&mut splitter, &text) {
            if header.is_none() {
                mention_other_columns(&found, line, source);
            }
            header = Some(found);
        } else if let Some(Header { delimiter, names, id, board }) = &header {
            let fields: Vec<_> = splitter.split(&text, *delimiter).iter().collect();
            // A board that was not quoted has fallen apart at its own commas.
            let extra = fields.len().saturating_sub(names.len());
            let id =
                fields.get(id + if id > board { extra } else { 0 }).copied().unwrap_or_default();
            let is_fence = text.trim_ascii() == b"```";
            if !is_fence && fields.iter().any(|field| !field.trim_ascii().is_empty()) {
                let board = fields.get(*board..=board + extra).unwrap_or_default().join(&b',');
                match str::from_utf8(id) {
                    Ok(id) => source.add_text(line, &board, id.into()),
                    Err(_) => source.add(
                        line,
                        Record::unreadable("the id is not UTF-8; save the file as UTF-8"),
                    ),
                }
            }
        }
    }
    if !source.has_records() {
        source.add(source.line(), Record::unreadable("there is no board under the header"));
    }
}

/// A quoted board may go on over lines, as NumPy prints one, up to the next quote.
fn row_end(source: &mut Source<'_>) -> usize {
    let end = source.line_end(0);
    if memchr::memchr_iter(b'"', &source.buffered()[..end]).count().is_multiple_of(2) {
        return end;
    }
    let next_quote =
        (end..).map_while(|at| Some(at).zip(source.peek(at))).find(|&(_, byte)| byte == b'"');
    // If that opens a board, the quote here was a slip, and costs only its own row.
    match next_quote {
        Some((at, _)) if !source.has_at(at, b"\"[") => source.line_end(at),
        _ => end,
    }
}

fn mention_other_columns(
    Header { names, id, board, .. }: &Header,
    line: u64,
    source: &mut Source<'_>,
) {
    let mut others = names
        .iter()
        .enumerate()
        .filter(|&(index, name)| index != *id && index != *board && !name.is_empty());
    if let Some((_, name)) = others.next().filter(|_| !source.options().ignore_unknown_fields) {
        let text = format!(
            "only the id and the board are read, and not {}; add --ignore-unknown-fields if that is right",
            excerpt(name.as_bytes())
        );
        source.add(line, Record::Remark { text, is_error: false });
    }
}
