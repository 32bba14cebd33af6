//! serde's `rename_all`.

/// A rule, as serde spells it. serde's own derive reports one that it does not know.
#[derive(Clone, Default)]
pub(crate) struct Case(pub(crate) Option<String>);

impl Case {
    /// Renames a field, which serde takes to be in snake case.
    pub(crate) fn of_field(&self, name: &str) -> String {
        let pascal = || -> String {
            let capitalised = |word| with_first(word, char::to_ascii_uppercase);
            name.split('_').map(capitalised).collect()
        };
        match self.0.as_deref() {
            Some("UPPERCASE" | "SCREAMING_SNAKE_CASE") => name.to_ascii_uppercase(),
            Some("PascalCase") => pascal(),
            Some("camelCase") => with_first(&pascal(), char::to_ascii_lowercase),
            Some("kebab-case") => name.replace('_', "-"),
            Some("SCREAMING-KEBAB-CASE") => name.replace('_', "-").to_ascii_uppercase(),
            _ => name.to_owned(),
        }
    }

    /// Renames a variant, which serde takes to be in Pascal case.
    pub(crate) fn of_variant(&self, name: &str) -> String {
        match self.0.as_deref() {
            None | Some("PascalCase") => name.to_owned(),
            Some("lowercase") => name.to_ascii_lowercase(),
            Some("UPPERCASE") => name.to_ascii_uppercase(),
            Some("camelCase") => with_first(name, char::to_ascii_lowercase),
            Some(_) => {
                let mut snake = String::new();
                for (index, letter) in name.char_indices() {
                    snake.extend((index > 0 && letter.is_uppercase()).then_some('_'));
                    snake.push(letter.to_ascii_lowercase());
                }
                self.of_field(&snake)
            }
        }
    }
}

fn with_first(word: &str, change: fn(&char) -> char) -> String {
    let mut letters = word.chars();
    let first = letters.next().as_ref().map(change);
    first.into_iter().chain(letters).collect()
}
