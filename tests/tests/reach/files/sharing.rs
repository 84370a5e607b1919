#![macro_use]

macro_rules! shared_value {
    () => {
        8
    };
}
