pub fn deep() -> u32 {
    crate::files::moved::hundreds(super::Point(3))
}
