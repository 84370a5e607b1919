pub mod inner;

pub struct Point(pub u32);

operator!(Sub, sub, -);
