//! The form in which the rules are edited.

use askama::Template;
use strum::VariantArray;

use super::Context;
use crate::domain::Rule;
use crate::serve::panel::fields::Fields;
use crate::serve::panel::form_error::FormError;

#[derive(Template)]
#[template(path = "rules.html")]
pub struct RulesForm<'a> {
    context: Context<'a>,
    fields: Vec<RuleField<'a>>,
    needs_confirmation: bool,
}

struct RuleField<'a> {
    rule: Rule,
    /// What the sender is taken to have seen, so that a stale form undoes nothing.
    seen: String,
    value: String,
    error: Option<&'a str>,
}

impl<'a> RulesForm<'a> {
    pub fn new(context: Context<'a>) -> Self {
        let field = |&rule: &Rule| {
            let seen = context.board.rules.get(rule).to_string();
            RuleField { rule, value: seen.clone(), seen, error: None }
        };
        Self { context, fields: Rule::VARIANTS.iter().map(field).collect(), needs_confirmation: false }
    }

    /// With the sender's own edits still in it.
    pub fn refused(context: Context<'a>, sent: &Fields, form_error: &'a FormError) -> Self {
        let mut form = Self { needs_confirmation: form_error.needs_confirmation, ..Self::new(context) };
        for field in &mut form.fields {
            let name = field.rule.name();
            let (typed, seen) = (sent.raw(name), sent.seen(field.rule));
            if let Some(typed) = typed.filter(|_| typed != seen) {
                typed.clone_into(&mut field.value);
                // Once they are told of the other value, saving again replaces it.
                if let Some(seen) = seen.filter(|_| !form_error.stale.contains_key(name)) {
                    seen.clone_into(&mut field.seen);
                }
            }
            field.error = form_error.field_errors.get(name).map(String::as_str);
        }
        form
    }

    /// The form stops saying what came of a post once this changes.
    fn state(&self) -> String {
        let open = self.context.board.open.iter().filter(|open| open.changes_rules()).map(|open| open.id.to_string());
        self.fields.iter().map(|field| field.seen.clone()).chain(open).collect::<Vec<_>>().join(" ")
    }
}
