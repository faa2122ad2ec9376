//! JSON values, as indented text.

/// The text of a value, without a final line break.
#[derive(PartialEq)]
pub(crate) struct Value(pub String);

pub(crate) trait ToJson {
    fn to_json(&self) -> Value;
}

/// A JSON object.
macro_rules! json {
    ({ $($name:literal: $value:expr),* $(,)? }) => {
        $crate::report::value::object(&[$(($name, &$value)),*])
    };
}
pub(super) use json;

pub(super) fn object(members: &[(&str, &dyn ToJson)]) -> Value {
    enclose(['{', '}'], members.len(), &|index| {
        let (name, value) = members[index];
        Value(format!("{}: {}", name.to_json().0, value.to_json().0))
    })
}

/// An array of what `convert` makes of each item.
pub(super) fn array<T>(items: &[T], convert: impl Fn(&T) -> Value) -> Value {
    enclose(['[', ']'], items.len(), &|index| convert(&items[index]))
}

fn enclose([open, close]: [char; 2], count: usize, item: &dyn Fn(usize) -> Value) -> Value {
    let mut text = String::from(open);
    for index in 0..count {
        // A string's own line breaks are escaped.
        for line in item(index).0.lines() {
            text += "\n  ";
            text += line;
        }
        text.push(if index + 1 < count { ',' } else { '\n' });
    }
    text.push(close);
    Value(text)
}

impl ToJson for Value {
    fn to_json(&self) -> Value {
        Self(self.0.clone())
    }
}

impl ToJson for &[Value] {
    fn to_json(&self) -> Value {
        array(self, Value::to_json)
    }
}

impl ToJson for &str {
    fn to_json(&self) -> Value {
        let mut text = String::new();
        write_json::string(&mut text, self);
        Value(text)
    }
}

impl ToJson for String {
    fn to_json(&self) -> Value {
        self.as_str().to_json()
    }
}

impl ToJson for u32 {
    fn to_json(&self) -> Value {
        u64::from(*self).to_json()
    }
}

impl ToJson for u64 {
    fn to_json(&self) -> Value {
        Value(self.to_string())
    }
}

impl<T: ToJson> ToJson for Option<T> {
    fn to_json(&self) -> Value {
        match self {
            Some(value) => value.to_json(),
            None => Value("null".into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_is_what_serde_json_writes() {
        let odd = "\"a\"\\\r\n\t\u{1}é\u{2028}";
        let ours = json!({
            "a": array(&[1u32, 2], |it| json!({ "b": *it, "c": None::<u32> })),
            "d": array(&[], u32::to_json),
            "e": odd,
        });
        let theirs = serde_json::json!({
            "a": [{ "b": 1, "c": null }, { "b": 2, "c": null }],
            "d": [],
            "e": odd,
        });
        assert_eq!(ours.0, format!("{theirs:#}"));
    }
}
