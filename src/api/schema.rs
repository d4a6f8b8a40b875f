//! Schemas from types. Clients variously reject `$ref`, `anyOf`, lists of types and unusual formats, so none has any.

use std::any::type_name;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use rmcp::model::{self, JsonObject};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

/// A tool's input. Every call is read by it, so it is derived only once.
pub fn of<T: JsonSchema>() -> Arc<JsonObject> {
    static DERIVED: Mutex<BTreeMap<&str, Arc<JsonObject>>> = Mutex::new(BTreeMap::new());
    let derive = || {
        let mut schema = derive::<T>(SchemaSettings::draft2020_12());
        schema.remove("additionalProperties");
        schema.entry("properties").or_insert(json!({}));
        schema.entry("required").or_insert(json!([]));
        Arc::new(schema)
    };
    DERIVED.lock().unwrap_or_else(PoisonError::into_inner).entry(type_name::<T>()).or_insert_with(derive).clone()
}

/// Only each field's name and type. A result explains itself, and its whole schema would fill an agent's context.
pub fn of_result<T: JsonSchema>() -> Arc<JsonObject> {
    let whole = derive::<T>(SchemaSettings::draft2020_12().for_serialize());
    let fields = whole["properties"].as_object().into_iter().flatten();
    let fields: JsonObject = fields.map(|(name, field)| (name.clone(), json!({ "type": field["type"] }))).collect();
    Arc::new(model::object(json!({ "type": "object", "properties": fields })))
}

fn derive<T: JsonSchema>(mut settings: SchemaSettings) -> JsonObject {
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    let generator = settings.with_transform(RecursiveTransform(simplify)).into_generator();
    model::object(generator.into_root_schema_for::<T>().to_value())
}

fn simplify(schema: &mut Schema) {
    schema.remove("format");
    schema.remove("title");
    if let Some(kind) = schema.get_mut("type").filter(|kind| kind.is_array()) {
        *kind = kind[0].take();
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}
