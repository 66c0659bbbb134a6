//! Protobuf's framing: walks a message's fields without decoding them, and writes varints.

use std::fmt::Display;

use crate::{game::Fault, proto::MAX_ID_BYTES};

pub(super) fn check_id(id: &str) -> Result<(), Fault> {
    Fault::check_limit("the id's length in bytes", id.len() as u64, MAX_ID_BYTES as u64)
}

pub(crate) fn not_a(message: &str, error: impl Display) -> Fault {
    Fault::Unreadable(format!("the bytes are not a ladders.v1.{message}: {error}"))
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Broken(&'static str);

pub(super) struct Field<'a> {
    pub(super) number: u32,
    /// The content, if the field is length-delimited.
    pub(super) content: Option<&'a [u8]>,
}

const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const DELIMITED: u64 = 2;
const START_GROUP: u64 = 3;
const END_GROUP: u64 = 4;
const FIXED_32: u64 = 5;
/// As deep as prost goes.
const MAX_GROUP_DEPTH: u32 = 100;

pub(super) const fn varint_key(number: u8) -> u8 {
    number << 3
}

pub(super) const fn bytes_key(number: u8) -> u8 {
    number << 3 | DELIMITED as u8
}

/// The fields of `message` in order. Nothing follows an error.
pub(super) fn of(mut message: &[u8]) -> impl Iterator<Item = Result<Field<'_>, Broken>> {
    std::iter::from_fn(move || {
        (!message.is_empty()).then(|| {
            let field = read_varint(&mut message).and_then(|key| read_field(key, &mut message, 0));
            field.inspect_err(|_| message = &[])
        })
    })
}

#[inline]
fn read_field<'a>(key: u64, rest: &mut &'a [u8], depth: u32) -> Result<Field<'a>, Broken> {
    let number = match u32::try_from(key) {
        Ok(key @ 8..) => key >> 3,
        _ => return Err(Broken("a field's number is out of range")),
    };
    let length = match key & 7 {
        VARINT => read_varint(rest).map(|_| 0)?,
        FIXED_64 => 8,
        FIXED_32 => 4,
        DELIMITED => usize::try_from(read_varint(rest)?).unwrap_or(usize::MAX),
        START_GROUP if depth < MAX_GROUP_DEPTH => loop {
            match read_varint(rest)? {
                end if end == key & !7 | END_GROUP => break 0,
                inner => _ = read_field(inner, rest, depth + 1)?,
            }
        },
        _ => return Err(Broken("a field's wire type is not valid")),
    };
    let value = rest.split_off(..length).ok_or(Broken("a field is longer than its message"))?;
    Ok(Field { number, content: (key & 7 == DELIMITED).then_some(value) })
}

#[inline(always)]
pub(super) fn read_varint(rest: &mut &[u8]) -> Result<u64, Broken> {
    let mut value = 0;
    for index in 0..10 {
        let byte = *rest.get(index).ok_or(Broken("it ends inside a field"))?;
        value |= u64::from(byte & 0x7f) << (7 * index);
        if byte < if index == 9 { 2 } else { 0x80 } {
            *rest = &rest[index + 1..];
            return Ok(value);
        }
    }
    Err(Broken("a number is too long"))
}

#[inline]
fn write_varint(mut value: u32, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// A one-byte key, and then a value or a length.
#[inline]
pub(super) fn write_head(key: u8, value: u32, out: &mut Vec<u8>) {
    if value < 0x80 {
        out.extend_from_slice(&[key, value as u8]);
    } else {
        out.push(key);
        write_varint(value, out);
    }
}

/// A `sint32` as the value of its varint.
#[inline]
pub(super) fn sign_in_low_bit(value: i32) -> u32 {
    (value << 1 ^ value >> 31) as u32
}

#[cfg(test)]
mod tests {
    use prost::Message;

    #[test]
    fn bytes_are_broken_exactly_where_prost_cannot_skip_them() {
        let mut rng = fastrand::Rng::with_seed(1);
        let bytes = [0, 1, 2, 8, 9, 10, 11, 12, 13, 14, 19, 20, 0x80, 0xff];
        let mut sound = 0;
        for _ in 0..100_000 {
            let message: Vec<u8> = (0..rng.u8(..14)).map(|_| rng.choice(bytes).unwrap()).collect();
            let is_sound = super::of(&message).all(|field| field.is_ok());
            assert_eq!(is_sound, <()>::decode(&*message).is_ok(), "{message:?}");
            sound += u32::from(is_sound && message.len() > 4);
        }
        assert!(sound > 100, "{sound}");
    }
}
