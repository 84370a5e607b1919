//! Strings, which in device code are whole literals.

use core::cmp::Ordering;
use core::iter::Copied;
use core::slice::Iter;

impl str {
    pub fn as_bytes(&self) -> &[u8] {
        intrinsics::string_bytes(self)
    }

    pub fn as_ptr(&self) -> *const u8 {
        self.as_bytes().as_ptr()
    }

    pub fn len(&self) -> usize {
        self.as_bytes().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn is_ascii(&self) -> bool {
        self.as_bytes().is_ascii()
    }

    pub fn bytes(&self) -> Copied<Iter<'_, u8>> {
        self.as_bytes().iter().copied()
    }

    pub fn chars(&self) -> Chars<'_> {
        Chars(self.as_bytes())
    }
}

impl AsRef<[u8]> for str {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl AsRef<str> for str {
    fn as_ref(&self) -> &str {
        self
    }
}

impl Default for &str {
    fn default() -> Self {
        ""
    }
}

impl PartialEq for str {
    fn eq(&self, other: &str) -> bool {
        intrinsics::string_index(self) == intrinsics::string_index(other)
    }
}

impl Eq for str {}

impl PartialOrd for str {
    fn partial_cmp(&self, other: &str) -> Option<Ordering> {
        Some(<str as Ord>::cmp(self, other))
    }
}

impl Ord for str {
    fn cmp(&self, other: &str) -> Ordering {
        <[u8] as Ord>::cmp(self.as_bytes(), other.as_bytes())
    }
}

#[derive(Clone)]
pub struct Chars<'a>(&'a [u8]);

/// The character that these bytes of UTF-8 stand for.
fn decode(bytes: &[u8]) -> char {
    let mut code = bytes[0] as u32 & (0x7f >> bytes[0].leading_ones());
    for byte in &bytes[1..] {
        code = code << 6u32 | *byte as u32 & 0x3f;
    }
    core::char::from_u32_unchecked(code)
}

impl<'a> Iterator for Chars<'a> {
    type Item = char;

    fn next(&mut self) -> Option<char> {
        let (first, rest) = self.0.split_at(intrinsics::max(self.0.first()?.leading_ones(), 1) as usize);
        self.0 = rest;
        Some(decode(first))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len().div_ceil(4), Some(self.0.len()))
    }
}

impl<'a> DoubleEndedIterator for Chars<'a> {
    fn next_back(&mut self) -> Option<char> {
        let (rest, last) = self.0.split_at(self.0.iter().rposition(|byte| byte.leading_ones() != 1)?);
        self.0 = rest;
        Some(decode(last))
    }
}
