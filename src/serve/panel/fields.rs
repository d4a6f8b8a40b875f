//! The fields of a form, a JSON object or a query.

use std::collections::BTreeMap;

use axum::http::{HeaderMap, header};
use serde_json::{Map, Value};
use strum::VariantArray;

use crate::domain::{Refusal, Rule, RuleEdit, ValueError, text};
use crate::serve::problem::Problem;

#[derive(Default)]
pub struct Fields(BTreeMap<String, String>);

impl Fields {
    pub fn from_body(headers: &HeaderMap, body: &[u8]) -> Result<Self, Problem> {
        let kind = headers.get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        let kind = kind.unwrap_or_default().to_ascii_lowercase();
        if kind.starts_with("multipart/") {
            Err(Problem::unprocessable("Send the fields as a URL-encoded form or as JSON, not as multipart."))
        } else if kind.contains("json") && !body.is_empty() {
            Self::from_json(body)
        } else {
            Self::from_form(body)
        }
    }

    pub fn from_form(form: &[u8]) -> Result<Self, Problem> {
        let mut fields = BTreeMap::new();
        for (name, value) in url::form_urlencoded::parse(form).into_owned() {
            if fields.insert(name, value.clone()).is_some_and(|earlier| earlier != value) {
                return Err(Problem::unprocessable("A field was sent twice, with different values."));
            }
        }
        Ok(Self(fields))
    }

    fn from_json(body: &[u8]) -> Result<Self, Problem> {
        let object: Map<_, _> =
            serde_json::from_slice(body).map_err(|_| Problem::unprocessable("The body is not a JSON object."))?;
        let fields = object.into_iter().filter_map(|(name, value)| match value {
            Value::Null => None,
            Value::String(text) => Some(Ok((name, text))),
            Value::Bool(_) | Value::Number(_) => Some(Ok((name, value.to_string()))),
            _ => Some(Err(Problem::unprocessable("A field holds a list or an object, where text is needed."))),
        });
        fields.collect::<Result<_, _>>().map(Self)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// As it was typed.
    pub fn raw(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Trimmed, and absent if blank.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.raw(name).map(str::trim).filter(|value| !value.is_empty())
    }

    /// What the panel's form showed for a rule when its sender began to edit.
    pub fn seen(&self, rule: Rule) -> Option<&str> {
        self.get(&format!("was_{}", rule.name()))
    }

    pub fn rule_edits(&self) -> Result<Vec<RuleEdit>, Refusal> {
        let is_rule = |name: &str| Rule::VARIANTS.iter().any(|rule| rule.name() == name.trim_start_matches("was_"));
        if let Some(unknown) =
            self.0.keys().find(|name| !is_rule(name) && !["token", "confirm"].contains(&name.as_str()))
        {
            return Err(ValueError::UnknownRule(text::clip(unknown, 40).into()).in_field("The request"));
        }
        self.each_rule_edit().collect()
    }

    pub fn each_rule_edit(&self) -> impl Iterator<Item = Result<RuleEdit, Refusal>> {
        let edit = |&rule: &Rule| {
            // Blank means "as it is" to a program. Someone who emptied a field of the form is told.
            let wanted = self.get(rule.name()).or(self.seen(rule).and(self.raw(rule.name())))?;
            let seen = self.seen(rule).and_then(|seen| rule.parse(seen).ok());
            Some(rule.parse(wanted).map(|wanted| RuleEdit { rule, wanted, seen }))
        };
        Rule::VARIANTS.iter().filter_map(edit)
    }
}

/// Puts what a person would call a field in the place of its name, which is for programs.
pub fn for_people(problem: &Problem) -> Problem {
    let label = |field: &str| match field {
        "comment" => Some("Your comment".to_owned()),
        "reason" | "name" | "vote" => Some(format!("Your {field}")),
        "q" => Some("The search".to_owned()),
        "path" => Some("The file".to_owned()),
        "before" | "from" | "only" => Some(format!("“{field}” in this address")),
        _ if field.starts_with(char::is_uppercase) => None,
        _ => match Rule::VARIANTS.iter().find(|rule| rule.name() == field) {
            Some(rule) => Some(format!("“{}”", rule.spec().label)),
            None => Some(format!("The {field}")),
        },
    };
    let for_reader = problem.field.and_then(|field| Some(label(field)? + problem.message.strip_prefix(field)?));
    let for_reader = for_reader.map(|sentence| sentence.replace(&ValueError::Missing.to_string(), "is empty"));
    Problem { message: for_reader.unwrap_or_else(|| problem.message.clone()), ..problem.clone() }
}
