//! A JSON file. Changes are made to its value, and then carried over to its text.

use std::path::PathBuf;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::{Map, Value, json};

use super::file::{SettingsError, SettingsFile};

pub struct Json {
    file: SettingsFile,
    document: CstRootNode,
    /// Always an object.
    pub value: Value,
}

impl Json {
    pub fn read(path: PathBuf) -> Result<Self, SettingsError> {
        Self::parse(SettingsFile::read(path)?, false)
    }

    pub fn read_with_comments(path: PathBuf) -> Result<Self, SettingsError> {
        Self::parse(SettingsFile::read(path)?, true)
    }

    /// What the agent could not parse, we must not pass.
    fn parse(file: SettingsFile, allow_comments: bool) -> Result<Self, SettingsError> {
        let options = ParseOptions {
            allow_comments: true,
            allow_loose_object_property_names: false,
            allow_trailing_commas: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        // The tree keeps comments, whatever the options say.
        if !allow_comments && !file.new.trim().is_empty() {
            serde_json::from_str::<Value>(&file.new).map_err(|error| file.malformed(error))?;
        }
        let document = CstRootNode::parse(&file.new, &options).map_err(|error| file.malformed(error))?;
        match document.to_serde_value().unwrap_or_else(|| json!({})) {
            value @ Value::Object(_) => Ok(Self { file, document, value }),
            _ => Err(file.malformed("it is not an object")),
        }
    }

    pub fn text(&self, pointer: &str) -> Option<String> {
        self.value.pointer(pointer)?.as_str().map(str::to_owned)
    }

    /// Objects are merged, arrays gain the items that they lack, and other values are replaced.
    pub fn merge(&mut self, addition: &Value) -> Result<(), SettingsError> {
        merge(&mut self.value, addition, "").map_err(|key| self.file.malformed(format!("{key:?} has the wrong type")))
    }

    /// Takes these keys out of the object at `path`, if it is there.
    pub fn remove(&mut self, path: &[&str], keys: &[&str]) {
        let found = path.iter().try_fold(&mut self.value, |value, key| value.get_mut(key));
        if let Some(Value::Object(object)) = found {
            object.retain(|key, _| !keys.contains(&key.as_str()));
        }
    }

    pub fn into_file(mut self) -> SettingsFile {
        if let Some(wanted) = self.value.as_object() {
            update_object(&self.document.object_value_or_set(), wanted);
        }
        self.file.new = self.document.to_string();
        self.file
    }
}

fn merge<'a>(value: &mut Value, addition: &'a Value, key: &'a str) -> Result<(), &'a str> {
    match (value, addition) {
        (Value::Object(object), Value::Object(additions)) => {
            for (key, addition) in additions {
                merge(object.entry(key).or_insert(Value::Null), addition, key)?;
            }
        }
        (Value::Array(items), Value::Array(additions)) => {
            let missing: Vec<_> = additions.iter().filter(|item| !items.contains(item)).cloned().collect();
            items.extend(missing);
        }
        (value, _) if value.is_null() || !(addition.is_object() || addition.is_array()) => *value = addition.clone(),
        _ => return Err(key),
    }
    Ok(())
}

fn update_object(object: &CstObject, wanted: &Map<String, Value>) {
    for property in object.properties() {
        if property.decoded_name().is_some_and(|name| !wanted.contains_key(&name)) {
            property.remove();
        }
    }
    for (key, value) in wanted {
        // Of two properties with one name, the last counts.
        let property = object.properties().into_iter().rfind(|property| property.decoded_name().as_ref() == Some(key));
        let Some(property) = property else {
            object.append(key, input(value));
            continue;
        };
        match (value, property.object_value(), property.array_value()) {
            _ if property.to_serde_value().as_ref() == Some(value) => {}
            (Value::Object(wanted), Some(object), _) => update_object(&object, wanted),
            (Value::Array(wanted), _, Some(array)) => update_array(&array, wanted),
            _ => property.set_value(input(value)),
        }
    }
}

fn update_array(array: &CstArray, wanted: &[Value]) {
    let mut wanted = wanted.iter().peekable();
    for item in array.elements() {
        if wanted.next_if(|wanted| item.to_serde_value().as_ref() == Some(wanted)).is_none() {
            item.remove();
        }
    }
    for item in wanted {
        array.append(input(item));
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(object) => {
            CstInputValue::Object(object.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
