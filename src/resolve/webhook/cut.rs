//! Shortening a payload that its receiver found too large.

use serde_json::Value;

use crate::domain::text;

#[derive(Clone, Copy)]
pub struct CutLimits {
    characters: usize,
    items: usize,
}

/// Tried in turn. No id, time or status is as long as the last allows.
pub const STEPS: [CutLimits; 2] =
    [CutLimits { characters: 2_000, items: 100 }, CutLimits { characters: 256, items: 3 }];

/// The payload with its long texts and lists cut, and a JSON pointer to each in `data.cut`. `None` if it has none.
pub fn shortened(payload: &Value, limits: CutLimits) -> Option<Value> {
    let (mut payload, mut pointers) = (payload.clone(), Vec::new());
    let data = payload.get_mut("data")?;
    for part in ["event", "proposal"] {
        cut(&mut data[part], &format!("/data/{part}"), limits, &mut pointers);
    }
    let is_shorter = !pointers.is_empty();
    data["cut"] = pointers.into();
    is_shorter.then_some(payload)
}

fn cut(value: &mut Value, pointer: &str, limits: CutLimits, pointers: &mut Vec<String>) {
    match value {
        Value::String(text) => pointers.extend(text::cut(text, limits.characters).then(|| pointer.to_owned())),
        Value::Array(items) => {
            pointers.extend((items.len() > limits.items).then(|| pointer.to_owned()));
            items.truncate(limits.items);
            for (index, item) in items.iter_mut().enumerate() {
                cut(item, &format!("{pointer}/{index}"), limits, pointers);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                cut(field, &format!("{pointer}/{name}"), limits, pointers);
            }
        }
        _ => {}
    }
}
