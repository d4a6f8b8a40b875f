//! Tool arguments, as clients really send them. `null` and blank text are absent.

use axum::body::Bytes;
use serde_json::{Map, Value, json};

use crate::domain::{ProposalId, Refusal, parse_id};

pub struct Arguments(Map<String, Value>);

impl Arguments {
    pub fn new(mut given: Map<String, Value>) -> Self {
        given.retain(|_, value| !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty()));
        Self(given)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn text(&self, name: &'static str) -> Result<Option<&str>, Refusal> {
        let text = self.0.get(name).map(Value::as_str);
        text.map(|text| text.ok_or_else(|| Refusal::bad_value(name, "must be a string"))).transpose()
    }

    /// For text that a client may take for a number, as it would the commit `1234567`.
    pub fn text_or_digits(&self, name: &'static str) -> Result<Option<String>, Refusal> {
        match self.0.get(name).and_then(Value::as_u64) {
            Some(number) => Ok(Some(number.to_string())),
            None => Ok(self.text(name)?.map(str::to_owned)),
        }
    }

    pub fn proposal_id(&self) -> Result<ProposalId, Refusal> {
        self.id("proposal_id")?.ok_or_else(|| not_an_id("proposal_id"))
    }

    /// Zero is absent too: clients that fill in every field send it for "none".
    pub fn id(&self, name: &'static str) -> Result<Option<ProposalId>, Refusal> {
        let Some(value) = self.0.get(name) else { return Ok(None) };
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match text.trim().trim_end_matches(".0") {
            "0" => Ok(None),
            text => parse_id(text).map(Some).ok_or_else(|| not_an_id(name)),
        }
    }

    /// A list, that list as JSON in a string, or a string with an entry on each line.
    pub fn list(&self, name: &'static str) -> Result<Vec<String>, Refusal> {
        match self.0.get(name) {
            None => Ok(Vec::new()),
            Some(Value::String(text)) => {
                Ok(serde_json::from_str(text).unwrap_or_else(|_| text.lines().map(str::to_owned).collect()))
            }
            Some(other) => serde::Deserialize::deserialize(other)
                .map_err(|_| Refusal::bad_value(name, "must be a list of strings")),
        }
    }
}

/// rmcp answers a call whose arguments are no object with a protocol error, before any tool sees it.
pub fn with_object_for_arguments(request: Bytes) -> Bytes {
    let mut message: Value = serde_json::from_slice(&request).unwrap_or_default();
    let Some(given) = message.pointer_mut("/params/arguments").filter(|given| !given.is_object()) else {
        return request;
    };
    let in_string = given.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object);
    *given = in_string.unwrap_or_else(|| json!({ "arguments": given }));
    message.to_string().into()
}

fn not_an_id(name: &'static str) -> Refusal {
    Refusal::bad_value(name, "must be a proposal's number, such as 7")
}
