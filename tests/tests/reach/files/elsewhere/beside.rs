pub const VALUE: u32 = 20;
