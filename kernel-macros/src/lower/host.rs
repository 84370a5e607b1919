//! Lowers what only a host can do to runtime calls, which the validator reports unless they are folded away.

use super::{Lowerer, Output, position_or_push};
use crate::failure::{Failure, Kind, Result};
use crate::program::Def;
use crate::types::Ty;
use kernel_ir::invalid::RuntimeCall;
use kernel_ir::ir::{self, Builder, MessageId, Op, Type};
use kernel_ir::message::Message;

impl Output<'_, '_> {
    /// Ends the code after a runtime call. Passes may drop what leads to [`Op::Unreachable`], but not to a fault.
    fn stop(&mut self, builder: &mut Builder) {
        let message = MessageId(position_or_push(&mut self.module.messages, Message(Vec::new())));
        builder.effect(Op::Fault(message), Vec::new());
    }

    /// A function whose body has no types because of a runtime call stands for that call.
    pub(super) fn stand_in(&mut self, def: Def, args: &[Ty], failure: Failure) -> Result<ir::Function> {
        let (program, site) = (self.program, self.program.site(def));
        let (Kind::Runtime(call), Ok(signature)) = (&*failure.kind, program.signature(def)) else {
            return Err(failure);
        };
        let layout = |ty: &Ty| program.layout(&program.normal(&ty.subst(args), site)?, site);
        let mut params = Vec::new();
        for param in &signature.params {
            params.extend(layout(param)?.passed_as());
        }
        let result = layout(&signature.result)?;
        params.extend(result.scalars.is_none().then_some(Type::Ptr));
        let mut builder = Builder::new(program.name(def), &params, &result.scalar_types());
        builder.loc = self.loc(failure.site, program.name(def));
        builder.effect(Op::RuntimeCall(Box::new(call.clone())), Vec::new());
        self.stop(&mut builder);
        Ok(builder.finish())
    }
}

impl Lowerer<'_, '_, '_> {
    pub(super) fn runtime_calls(&mut self, calls: &[(u32, RuntimeCall)], returns: bool) {
        for (node, call) in calls {
            self.site.node = *node;
            self.b().effect(Op::RuntimeCall(Box::new(call.clone())), Vec::new());
        }
        if !returns {
            self.output.stop(&mut self.builder);
        }
    }
}
