//! Reuses compiled code wherever the locations of an expression have the same types.

use super::compiled_expression::CompiledExpression;
use super::compiler::TypeOracle;
use super::error::ExpressionError;

/// Maximum number of cached variants. A location rarely has more than two types.
const MAX_VARIANTS: usize = 16;

/// The compiled forms of one expression in one context.
#[derive(Default)]
pub struct VariantCache {
    variants: Vec<CompiledExpression>,
}

impl VariantCache {
    pub fn get_or_compile(
        &mut self,
        infer_type: &mut TypeOracle,
        compile: impl FnOnce(&mut TypeOracle) -> Result<CompiledExpression, ExpressionError>,
    ) -> Result<&CompiledExpression, ExpressionError> {
        let is_valid = |variant: &CompiledExpression| {
            variant.inferred_types.iter().all(|(reference, value_type)| infer_type(reference) == *value_type)
        };
        if let Some(index) = self.variants.iter().position(is_valid) {
            return Ok(&self.variants[index]);
        }
        self.variants.truncate(MAX_VARIANTS - 1);
        self.variants.insert(0, compile(infer_type)?);
        Ok(&self.variants[0])
    }
}
