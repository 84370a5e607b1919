pub mod beside;

pub fn hundreds(point: super::Point) -> u32 {
    100 * point.0
}
