macro_rules! operator {
    ($of:ident, $method:ident, $operator:tt) => {
        impl std::ops::$of for $crate::files::nested::Point {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(self.0 $operator other.0)
            }
        }
    };
}
