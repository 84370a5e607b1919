//! The buffer in which threads record what they print, and the way from it back to lines.
//!
//! It is made of 64-bit words: a header, and then fragments in the order in which they were begun. A fragment is
//! a [`head`], the rank of its thread in the grid, and the words of its message. A line is one or more fragments.
//!
//! A thread adds a fragment's length to [`USED`], and writes the fragment if it starts below [`ROOM`]. So once
//! one is lost, all later ones are, and a line whose last fragment is there is whole.

use super::MAX_WORDS;
use crate::ir::{MessageId, Module};
use std::collections::HashMap;

/// How many words of fragments were asked for.
pub const USED: usize = 0;
/// How many there is room for, not counting [`SLACK`].
pub const ROOM: usize = 1;
/// From here on, the number of lines that each launch lost.
pub const LOST: usize = 2;
/// How many launches can share a buffer before it is read.
pub const MAX_LAUNCHES: usize = 510;
pub const HEADER: usize = LOST + MAX_LAUNCHES;
/// The words of a fragment that come before its message's.
pub const PREFIX: usize = 2;
/// How far the last fragment may reach beyond the room.
pub const SLACK: usize = PREFIX + MAX_WORDS;

const LAST: u64 = 1 << 31;

/// The low half of a fragment's first word. The high half is the launch's number.
pub fn head(message: MessageId, last: bool) -> u64 {
    u64::from(message.0) | if last { LAST } else { 0 }
}

/// Appends each whole line to the text of its launch, whose module is in `launches`.
///
/// Returns whether all fragments made sense, as they do unless unsafe code wrote to them.
pub fn read(mut fragments: &[u64], mut used: usize, launches: &mut [(&Module, String)]) -> bool {
    let mut begun: HashMap<(u64, u64), String> = HashMap::new();
    while used > 0 {
        let [head, thread, ref rest @ ..] = *fragments else { return false };
        let Some((module, text)) = launches.get_mut((head >> 32) as usize) else { return false };
        let Some(message) = module.messages.get((head & (LAST - 1)) as usize) else { return false };
        let Some((words, rest)) = rest.split_at_checked(message.words()) else { return false };
        let (key, part) = ((head >> 32, thread), message.render(words, &module.strings));
        if head & LAST == 0 {
            begun.entry(key).or_default().push_str(&part);
        } else {
            text.extend([&begun.remove(&key).unwrap_or_default(), &part, "\n"]);
        }
        (fragments, used) = (rest, used.saturating_sub(PREFIX + words.len()));
    }
    true
}
