//! A refused post, with what a form needs to show beside its fields.

use std::collections::BTreeMap;

use serde::Serialize;

use super::fields::Fields;
use crate::domain::{Refusal, Rules};
use crate::serve::problem::Problem;

#[derive(Serialize)]
pub struct FormError {
    #[serde(flatten)]
    pub problem: Box<Problem>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub field_errors: BTreeMap<&'static str, String>,
    /// The fields that were changed from elsewhere meanwhile, with what they now hold.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub stale: BTreeMap<&'static str, String>,
    /// The write was begun, and a database that fails while it commits may have committed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub may_be_stored: bool,
    /// The same post with `confirm` would be taken.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needs_confirmation: bool,
}

impl<T: Into<Problem>> From<T> for FormError {
    fn from(problem: T) -> Self {
        let problem = Box::new(problem.into());
        let field_errors = problem.field.zip(problem.field_error.clone()).into_iter().collect();
        Self { problem, field_errors, stale: BTreeMap::new(), may_be_stored: false, needs_confirmation: false }
    }
}

impl FormError {
    /// A write stops at the first fault in a form of rules. This finds the others.
    pub fn find_all_faults(&mut self, rules: &Rules, fields: &Fields) {
        let mut edits = Vec::new();
        for edit in fields.each_rule_edit() {
            match edit {
                Ok(edit) => edits.push(edit),
                Err(refusal) => drop(self.add(refusal)),
            }
        }
        while let Some(name) = rules.changes(&edits).err().and_then(|refusal| self.add(refusal))
            && let Some(at) = edits.iter().position(|edit| edit.rule.name() == name)
        {
            edits.remove(at);
        }
    }

    /// Returns the name of its field.
    fn add(&mut self, refusal: Refusal) -> Option<&'static str> {
        if let Refusal::StaleRule(rule, value) = &refusal {
            self.stale.insert(rule, value.clone());
        }
        let Problem { field, field_error, .. } = refusal.into();
        self.field_errors.extend(field.zip(field_error));
        field
    }
}
