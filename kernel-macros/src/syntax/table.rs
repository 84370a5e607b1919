//! A list that grows through a shared reference, and whose entries are made or decoded when first used.

use serde::de::{DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::cell::RefCell;
use std::rc::Rc;

pub struct Table<T> {
    /// An entry is never replaced or removed.
    cells: RefCell<Vec<Option<Rc<T>>>>,
    /// A `u32` offset for each entry, then the entries. Empty unless the table was decoded.
    bytes: Vec<u8>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table { cells: RefCell::default(), bytes: Vec::new() }
    }
}

impl<T> Table<T> {
    pub fn len(&self) -> u32 {
        self.cells.borrow().len() as u32
    }

    /// The index of an entry that is still to be made.
    pub fn reserve(&self) -> u32 {
        self.cells.borrow_mut().push(None);
        self.len() - 1
    }

    /// Makes a reserved entry, unless it has been made.
    pub fn fill(&self, index: u32, entry: T) -> &T {
        self.cells.borrow_mut()[index as usize].get_or_insert_with(|| Rc::new(entry));
        &self[index]
    }

    pub fn push(&self, entry: T) -> u32 {
        self.cells.borrow_mut().push(Some(Rc::new(entry)));
        self.len() - 1
    }

    pub fn made(&self, index: u32) -> Option<&T> {
        let entry = Rc::as_ptr(self.cells.borrow()[index as usize].as_ref()?);
        // SAFETY: the entry stays where it is, unchanged, for as long as the table lives.
        Some(unsafe { &*entry })
    }
}

impl<T> std::ops::Index<u32> for Table<T> {
    type Output = T;

    fn index(&self, index: u32) -> &T {
        self.made(index).expect("the entry was made")
    }
}

impl<T: DeserializeOwned> Table<T> {
    /// An entry that was made, or that the table was encoded with.
    pub fn get(&self, index: u32) -> &T {
        self.made(index).unwrap_or_else(|| {
            let entry = &self.bytes[word(&self.bytes, index as usize) as usize..];
            self.fill(index, postcard::from_bytes(entry).expect("this crate encoded the entry"))
        })
    }
}

/// The little-endian `u32` at `index`.
pub fn word(bytes: &[u8], index: usize) -> u32 {
    let at = index * 4;
    u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]])
}

impl<T: Serialize + DeserializeOwned> Serialize for Table<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut bytes = vec![0; self.len() as usize * 4];
        for index in 0..self.len() as usize {
            let offset = bytes.len() as u32;
            bytes[index * 4..][..4].copy_from_slice(&offset.to_le_bytes());
            bytes = postcard::to_extend(self.get(index as u32), bytes).map_err(serde::ser::Error::custom)?;
        }
        (self.len(), Bytes(bytes)).serialize(serializer)
    }
}

impl<'de, T> Deserialize<'de> for Table<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (len, Bytes(bytes)): (u32, _) = Deserialize::deserialize(deserializer)?;
        Ok(Table { cells: RefCell::new(vec![None; len as usize]), bytes })
    }
}

/// Bytes that are copied whole. serde takes a `Vec<u8>` one element at a time.
#[derive(Default)]
pub struct Bytes(pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Whole;

        impl Visitor<'_> for Whole {
            type Value = Bytes;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("bytes")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Bytes, E> {
                Ok(Bytes(bytes.to_vec()))
            }
        }

        deserializer.deserialize_bytes(Whole)
    }
}
