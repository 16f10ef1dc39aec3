use serde_json::Value;
use whosenorm_screening::{Topic, find_strictly};

/// These fields describe a pack or an item. They are not put to a class.
const NOTES: [&str; 8] =
    ["about", "description", "provenance", "sources", "source", "id", "profile", "topic"];

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(name, _)| !NOTES.contains(&name.as_str()))
            .flat_map(|(_, field)| texts(field))
            .collect(),
        _ => Vec::new(),
    }
}

#[test]
fn the_built_in_packs_are_stopped_only_for_religion() {
    for name in ["starter", "entities", "languages", "everyday", "values", "assertions"] {
        let path = format!("../../packs/{name}.json");
        let pack: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
        for text in texts(&pack) {
            let Some(found) = find_strictly(text) else { continue };
            // A Bhutanese noodle has the name of a Spanish obscenity.
            let is_noodle = found.word.eq_ignore_ascii_case("puta");
            assert!(found.topic == Topic::Religion || is_noodle, "{found:?} in {name}: {text}");
        }
    }
}
