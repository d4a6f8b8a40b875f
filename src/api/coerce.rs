//! Tool arguments as clients really send them, brought to the types that the tool's schema names.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::schema;
use crate::domain::{ValueError, parse_id};

const AN_ID: ValueError = ValueError::Expected("a proposal's number, such as 7");

pub struct Arguments(Map<String, Value>);

/// What is wrong with them, as a sentence.
pub struct BadArguments(pub String);

impl Arguments {
    /// `null` and blank text are absent.
    pub fn new(mut given: Map<String, Value>) -> Self {
        given.retain(|_, value| !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty()));
        Self(given)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn parse<T: DeserializeOwned + JsonSchema>(mut self) -> Result<T, BadArguments> {
        let schema = schema::of::<T>();
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let kind = property["type"].as_str().unwrap_or_default();
            let refuse = |error: ValueError| BadArguments(format!("{name} {error}."));
            match self.0.remove(name).map(|value| coerce(name, kind, value)).transpose().map_err(refuse)?.flatten() {
                Some(value) => drop(self.0.insert(name.clone(), value)),
                None if schema["required"].as_array().is_some_and(|required| required.contains(&json!(name))) => {
                    return Err(refuse(if kind == "integer" { AN_ID } else { ValueError::Missing }));
                }
                None => {}
            }
        }
        T::deserialize(self.0).map_err(|_| {
            let names: Vec<_> =
                schema["properties"].as_object().into_iter().flatten().map(|(name, _)| &**name).collect();
            BadArguments(format!("This tool takes only the arguments {}.", names.join(", ")))
        })
    }
}

fn coerce(name: &str, kind: &str, value: Value) -> Result<Option<Value>, ValueError> {
    let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase());
    Ok(Some(match (kind, value) {
        ("integer", value) => match as_text(&value).trim_end_matches(".0") {
            // Clients that fill in every field send zero for "none".
            "0" => return Ok(None),
            text => parse_id(text).ok_or(AN_ID)?.into(),
        },
        ("boolean", value) => {
            as_text(&value).parse::<bool>().map_err(|_| ValueError::Expected("true or false"))?.into()
        }
        ("array", Value::String(text)) => {
            serde_json::from_str::<Vec<String>>(&text).map_or_else(|_| text.lines().collect(), Value::from)
        }
        ("array", Value::Array(entries)) if entries.iter().all(Value::is_string) => entries.into(),
        ("array", _) => return Err(ValueError::Expected("a list of strings")),
        // A client may take the commit `1234567` for a number.
        (_, value) if name == "commit_sha" && value.is_u64() => value.to_string().into(),
        (_, Value::String(text)) => text.into(),
        _ => return Err(ValueError::Expected("a string")),
    }))
}
