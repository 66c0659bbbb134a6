//! Walks a message's fields without decoding them, to count before anything is expanded.

use prost::DecodeError;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

pub(crate) struct Field<'a> {
    pub(crate) number: u32,
    /// The content, if the field is length-delimited.
    pub(crate) content: Option<&'a [u8]>,
}

/// The fields of `message` in order. Nothing follows an error.
pub(crate) fn of(mut message: &[u8]) -> impl Iterator<Item = Result<Field<'_>, DecodeError>> {
    std::iter::from_fn(move || {
        (!message.is_empty()).then(|| next(&mut message).inspect_err(|_| message = &[]))
    })
}

#[inline]
fn next<'a>(rest: &mut &'a [u8]) -> Result<Field<'a>, DecodeError> {
    let (number, wire_type) = decode_key(rest)?;
    let mut value = *rest;
    skip_field(wire_type, number, rest, DecodeContext::default())?;
    if wire_type != WireType::LengthDelimited {
        return Ok(Field { number, content: None });
    }
    let length = decode_varint(&mut value)? as usize;
    Ok(Field { number, content: Some(&value[..length]) })
}
