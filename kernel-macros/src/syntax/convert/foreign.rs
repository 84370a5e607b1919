//! Converts `extern` blocks: the library's intrinsics, and the foreign functions that users declare.

use super::super::ast::{ItemKind, Namespace};
use super::item::header;
use super::{Context, Converter, name};

impl<'s> Converter<'s> {
    pub(super) fn foreign_block(&mut self, block: &'s syn::ItemForeignMod) {
        if !self.library {
            if block.abi.name.as_ref().is_some_and(|abi| !matches!(&*abi.value(), "C" | "C-unwind")) {
                self.refuse(&block.abi, "this ABI", "declare the function `extern \"C\"`");
            }
            if let Some(link) = block.attrs.iter().find(|attr| attr.path().is_ident("link")) {
                self.refuse(link, "`#[link]`", "it links the host: name device code with `Kernel::link`");
            }
        }
        for item in &block.items {
            let syn::ForeignItem::Fn(function) = item else {
                let help = "declare a foreign function that returns its address";
                self.refuse(item, "a foreign item that is not a function", help);
                continue;
            };
            self.context = Context::default();
            let id =
                self.function(header(&function.sig.ident, &function.vis, None), (&[], &function.sig), None);
            self.declare(id, Namespace::Value);
            let symbol = (!self.library).then(|| self.symbol(function));
            if let Some(ItemKind::Fn(declared)) = self.items[id as usize].as_mut().map(|item| &mut item.kind)
            {
                declared.symbol = symbol;
            }
        }
    }

    fn symbol(&mut self, function: &syn::ForeignItemFn) -> String {
        if let Some(dots) = &function.sig.variadic {
            self.refuse(
                dots,
                "a variadic function",
                "call it from a CUDA function that has fixed parameters",
            );
        }
        let link_name = function.attrs.iter().find(|attr| attr.path().is_ident("link_name"));
        let symbol =
            match link_name.and_then(|attr| attr.meta.require_name_value().ok()).map(|pair| &pair.value) {
                None => name(&function.sig.ident),
                Some(syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. })) => text.value(),
                Some(_) => String::new(),
            };
        let is_word = symbol.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_word || !symbol.starts_with(|first: char| !first.is_ascii_digit()) {
            let help = "give the function a `#[link_name = \"..\"]` of ASCII letters, digits and underscores";
            self.refuse(&function.sig.ident, "this function's symbol", help);
        }
        symbol
    }
}
