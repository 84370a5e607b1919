//! Parses a module's declarations. Bodies come last, so that a call can name a later function.

use super::lex::{Result, Tokens, literal, type_named};
use super::parse_body::Body;
use crate::interface::Param;
use crate::ir::{Function, Loc, Location, Module, Table, Type, Value, ValueKind};

/// Reads a module without verifying it. Each instruction's location is its place in `text`, in the file `ir`.
pub fn parse(text: &str) -> Result<Module> {
    let mut parser = Parser { tokens: Tokens::new(text), module: Module::default(), tables: Vec::new() };
    let mut bodies = Vec::new();
    while !parser.tokens.peek(0).is_empty() {
        match parser.tokens.name()? {
            "option" => parser.option()?,
            "table" => parser.table()?,
            "string" => parser.module.strings.push(parser.tokens.string()?),
            keyword @ ("kernel" | "fn" | "library") => bodies.push(parser.header(keyword)?),
            other => return parser.tokens.error(format!("expected a declaration, found `{other}`")),
        }
    }
    for (index, header) in bodies.into_iter().enumerate() {
        Body::parse(&mut parser, index, header)?;
    }
    Ok(parser.module)
}

pub(super) struct Parser<'a> {
    pub tokens: Tokens<'a>,
    pub module: Module,
    pub tables: Vec<&'a str>,
}

/// A function whose body is yet to be read.
pub(super) struct Header {
    pub position: usize,
    pub params: Vec<(String, Value)>,
    /// Its code is located at its caller.
    pub library: bool,
}

impl Parser<'_> {
    /// The place of the next token.
    pub fn loc(&mut self, function: &str) -> Loc {
        let ((line, column), locations) = (self.tokens.place(), &mut self.module.locations);
        let (file, function) = (locations.intern("ir"), locations.intern(function));
        locations.add(Location { file, function, line, column, origin: line, caller: None })
    }

    fn option(&mut self) -> Result<()> {
        match self.tokens.name()? {
            "block" => {
                self.module.options.block =
                    Some([self.tokens.number()?, self.tokens.number()?, self.tokens.number()?])
            }
            "fma" => self.module.options.fma = true,
            "fast_math" => self.module.options.fast_math = true,
            "max_threads" => self.module.options.max_threads = Some(self.tokens.number()?),
            "min_blocks" => self.module.options.min_blocks = Some(self.tokens.number()?),
            "min_sm" => {
                let loc = self.loc("");
                self.module.options.min_sm = Some((self.tokens.number()?, loc));
            }
            other => return self.tokens.error(format!("there is no option `{other}`")),
        }
        Ok(())
    }

    fn table(&mut self) -> Result<()> {
        self.tables.push(self.tokens.name()?);
        self.tokens.expect(":")?;
        let ty = self.tokens.ty()?;
        let mut table = Table { bytes: Vec::new(), align: self.tokens.align_or(ty.size())? };
        self.tokens.expect("=")?;
        self.tokens.expect("[")?;
        while !self.tokens.eat("]") {
            let bits = self.tokens.take("an element", |text| literal(text, ty))?;
            table.bytes.extend(&bits.to_le_bytes()[..ty.size() as usize]);
        }
        self.module.tables.push(table);
        Ok(())
    }

    fn header(&mut self, keyword: &str) -> Result<Header> {
        if keyword == "library" {
            self.tokens.expect("fn")?;
        }
        let name = self.tokens.string().or_else(|_| self.tokens.name().map(str::to_owned))?;
        if self.module.functions.is_empty() {
            self.module.loc = self.loc(&name);
            self.module.name = name.clone();
        } else if keyword == "kernel" {
            return self.tokens.error("the kernel must be the first function".into());
        }
        let mut function = Function { name, ..Function::default() };
        let mut params = Vec::new();
        self.tokens.expect("(")?;
        while !self.tokens.eat(")") {
            let name = self.tokens.name()?;
            self.tokens.expect(":")?;
            let param =
                if keyword == "kernel" { self.kernel_param()? } else { Param::Scalar(self.tokens.ty()?) };
            self.module.params.extend((keyword == "kernel").then_some(param));
            self.module.param_names.extend((keyword == "kernel").then(|| name.to_owned()));
            for (ty, suffix) in param.types().zip(["", ".len"]) {
                params.push((format!("{name}{suffix}"), function.new_value(ty, ValueKind::Computed)));
            }
        }
        function.params = params.iter().map(|&(_, value)| value).collect();
        function.results = self.tokens.result_types()?;
        self.module.functions.push(function);
        let position = self.tokens.position;
        self.tokens.expect("{")?;
        let mut depth = 1;
        while depth > 0 {
            depth += self.tokens.take("`}`", |text| Some(i32::from(text == "{") - i32::from(text == "}")))?;
        }
        Ok(Header { position, params, library: keyword == "library" })
    }

    fn kernel_param(&mut self) -> Result<Param> {
        let tokens = &mut self.tokens;
        if type_named(tokens.peek(0)).is_some_and(|ty| ty != Type::Ptr) {
            return tokens.ty().map(Param::Scalar);
        }
        let optional = tokens.eat("Option") && tokens.eat("<");
        if !tokens.eat("&") {
            if tokens.peek(0) == "ptr" {
                return tokens
                    .error("a kernel takes slices, such as `&mut [f32]`, rather than pointers".into());
            }
            return tokens.layout().map(|(size, align)| Param::Bytes { size, align });
        }
        let mutable = tokens.eat("mut");
        tokens.expect("[")?;
        let (element_size, align) = tokens.layout()?;
        tokens.expect("]")?;
        if optional {
            tokens.expect(">")?;
        }
        Ok(Param::Slice { element_size, align, mutable, optional })
    }
}
