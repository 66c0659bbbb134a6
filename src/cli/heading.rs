//! The comment with which a generated list of jumps gives its size and its rules.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use clap::{Parser, value_parser};

use super::question::RuleFlags;

const START: &str = "# Read this with";
/// The comments at the top of a file are looked through this far.
const MAX_COMMENT_BYTES: u64 = 64 << 10;

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
pub(super) struct Heading {
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    pub(super) squares: u32,
    #[command(flatten)]
    pub(super) rules: RuleFlags,
    /// People add words of their own to a comment.
    _remarks: Vec<String>,
}

impl Heading {
    pub(super) fn line(squares: u32, rules: RuleFlags) -> String {
        format!("{START} --squares {squares}{}", rules.as_typed())
    }

    /// Looks among the comments at the top of `text`, and gives all of the text back.
    pub(super) fn find(text: impl Read) -> io::Result<(Option<Self>, impl Read)> {
        let (mut rest, mut top) = (BufReader::new(text).take(MAX_COMMENT_BYTES), Vec::new());
        while matches!(rest.fill_buf()?.first(), Some(b'#' | b'\r' | b'\n')) {
            rest.read_until(b'\n', &mut top)?;
        }
        let comments = String::from_utf8_lossy(&top);
        let heading = comments.split(['\r', '\n']).find_map(|line| {
            let mut words = line.split_whitespace().peekable();
            let is_heading = START.split(' ').all(|word| words.next() == Some(word));
            (is_heading && words.peek() == Some(&"--squares")).then(|| Self::try_parse_from(words))
        });
        let heading = heading.transpose().map_err(|error| {
            let cause = error.to_string();
            let cause = cause.lines().next().unwrap_or_default().trim_start_matches("error: ");
            io::Error::other(format!(
                "its `{START}` line takes --squares and the rule flags: {cause}"
            ))
        })?;
        Ok((heading, Cursor::new(top).chain(rest.into_inner())))
    }
}
