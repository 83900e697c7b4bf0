//! An expression that `display` evaluates and shows after every cursor movement.

use super::ast::Reference;
use super::debug_expression::DebugExpression;
use crate::debug::program::label::LocationLabel;
use crate::debug::replay::view::RunView;

#[derive(Clone, Debug, PartialEq)]
pub struct DisplayEntry {
    pub expression: DebugExpression,
    pub name: Option<String>,
}

impl DisplayEntry {
    /// The labels that apply the entry's name and type to its locations in the panes. The name applies only
    /// if the expression resolves to one address range, because only then can it be indexed.
    pub fn list_labels(&self, view: &RunView) -> Vec<LocationLabel> {
        let is_indirect = |(reference, _): (&Reference, _)| matches!(reference, Reference::Operand { region, .. } if region.t_indirect || region.madpe.is_some());
        if self.expression.as_reference().is_some_and(is_indirect) {
            return Vec::new();
        }
        let locations = self.expression.resolve_locations(view).unwrap_or_default();
        let name = self.name.as_ref().filter(|_| locations.len() == 1);
        let to_label = |location| LocationLabel {
            location,
            name: name.cloned(),
            value_type: self.expression.default_type(),
        };
        locations.into_iter().map(to_label).collect()
    }
}
