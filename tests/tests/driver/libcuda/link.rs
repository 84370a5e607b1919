//! The mock's linker. An input defines `name` if it has the words `defines name;`, and its log is worded as
//! that of NVIDIA's.

use crate::state::{Module, State, call};
use crate::{require, write_text};
use std::ffi::{CStr, CString, c_char};

pub struct Linker {
    log: (*mut u8, usize),
    /// The first input, which is also the result.
    kernel: CString,
    defined: Vec<String>,
}

const PTX: u32 = 1;

exports! {
    #[cfg(not(lacks = "cuLinkCreate_v2"))]
    fn cuLinkCreate_v2(state, count: u32, options: *const [u32; 2], values: *const [usize; 2], linker: *mut *mut Linker) {
        state.current()?;
        require(count == 2 && *options == [5, 6], crate::INVALID_VALUE)?;
        let log = ((*values)[0] as *mut u8, (*values)[1]);
        *linker = Box::into_raw(Box::new(Linker { log, kernel: CString::default(), defined: Vec::new() }));
        state.linked.clear();
    }

    fn cuLinkAddData_v2(
        state, linker: &mut Linker, kind: u32, data: *const u8, size: usize, _name: *const c_char, _count: u32,
        _options: usize, _values: usize
    ) {
        let bytes = std::slice::from_raw_parts(data, size);
        let text = String::from_utf8_lossy(bytes);
        assert!(kind != PTX || bytes.ends_with(&[0]), "PTX must end in a NUL");
        state.linked.push(kind);
        if linker.kernel.is_empty() {
            Module::compile(&text, state.current()?.sm, state.newest_ptx).map_err(|(code, log)| {
                write_text(&log, linker.log.0, linker.log.1);
                code
            })?;
            linker.kernel = CStr::from_ptr(data.cast()).into();
        }
        require(!text.contains("for another GPU"), 209)?;
        for name in text.split("defines ").skip(1).filter_map(|rest| rest.split(';').next()) {
            if linker.defined.iter().any(|known| known == name) {
                write_text(&format!("error   : Multiple definition of '{name}'"), linker.log.0, linker.log.1);
                return Err(999);
            }
            linker.defined.push(name.to_owned());
        }
    }

    fn cuLinkComplete(_, linker: &mut Linker, image: *mut *const c_char, size: *mut usize) {
        let declarations = linker.kernel.to_str().unwrap().lines().filter(|line| line.starts_with(".extern .func"));
        let names = declarations.filter_map(|line| line.rsplit_once('(')?.0.rsplit(' ').next());
        let missing = names.filter(|name| !linker.defined.iter().any(|known| known == name));
        let log: String = missing.map(|name| format!("error   : Undefined reference to '{name}' in 'k'\n")).collect();
        write_text(&log, linker.log.0, linker.log.1);
        require(log.is_empty(), 500)?;
        (*image, *size) = (linker.kernel.as_ptr(), linker.kernel.count_bytes());
    }

    fn cuLinkDestroy(_, linker: *mut Linker) {
        drop(Box::from_raw(linker));
    }
}
