//! The form in which the rules are edited.

use askama::Template;
use strum::VariantArray;

use crate::domain::{Rule, Rules};
use crate::serve::panel::fields::Fields;
use crate::serve::problem::Problem;

#[derive(Template)]
#[template(path = "rules.html")]
pub struct RulesForm<'a> {
    root: &'a str,
    needs_vote: bool,
    fields: Vec<Field<'a>>,
}

struct Field<'a> {
    rule: Rule,
    /// What the sender is taken to have seen, so that a stale form undoes nothing.
    seen: String,
    value: String,
    error: Option<&'a str>,
}

impl<'a> RulesForm<'a> {
    pub fn new(root: &'a str, rules: Rules) -> Self {
        let field = |&rule: &Rule| {
            let seen = rules.get(rule).to_string();
            Field { rule, value: seen.clone(), seen, error: None }
        };
        Self { root, needs_vote: rules.rule_changes_need_vote, fields: Rule::VARIANTS.iter().map(field).collect() }
    }

    /// With the sender's own edits still in it.
    pub fn refused(root: &'a str, rules: Rules, sent: &Fields, problem: &'a Problem) -> Self {
        let mut form = Self::new(root, rules);
        for field in &mut form.fields {
            let is_at_fault = problem.field == Some(field.rule.name());
            let was_told_of_clash = is_at_fault && problem.status == axum::http::StatusCode::CONFLICT;
            let (typed, seen) = (sent.raw(field.rule.name()), sent.seen(field.rule));
            if let Some(typed) = typed.filter(|_| typed != seen) {
                typed.clone_into(&mut field.value);
                if let Some(seen) = seen.filter(|_| !was_told_of_clash) {
                    seen.clone_into(&mut field.seen);
                }
            }
            if is_at_fault {
                field.error = problem.message.strip_prefix(field.rule.name());
            }
        }
        form
    }
}

impl Field<'_> {
    fn hint(&self) -> &'static str {
        match self.rule {
            Rule::VoteWindowSeconds => "600 is 10 minutes.",
            Rule::RequiredApprovals => "This many pass it at once.",
            Rule::RequiredRejections => "This many reject it at once.",
            Rule::Quorum => "Ballots that the deadline needs.",
            Rule::ProposerMayApprove => "Binds only a known proposer.",
            Rule::RuleChangesNeedVote => "Turning this off needs one too.",
        }
    }
}
