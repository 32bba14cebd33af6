//! Rust source as one row of words. Unlike a syntax tree, this shows what is inside macros too.

use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

/// A file's tokens. Each bracket is a word, and so is `::`.
pub(crate) fn words(file: &Path) -> Vec<String> {
    let mut words = Vec::new();
    let tokens = fs::read_to_string(file).unwrap().parse().unwrap();
    flatten(tokens, &mut words);
    words
}

fn flatten(tokens: TokenStream, words: &mut Vec<String>) {
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        match token {
            TokenTree::Group(group) => {
                let [open, close] = match group.delimiter() {
                    Delimiter::Brace => ["{", "}"],
                    Delimiter::Bracket => ["[", "]"],
                    _ => ["(", ")"],
                };
                words.push(open.to_owned());
                flatten(group.stream(), words);
                words.push(close.to_owned());
            }
            TokenTree::Punct(it)
                if (it.as_char(), it.spacing()) == (':', Spacing::Joint)
                    && tokens.next_if(|next| next.to_string() == ":").is_some() =>
            {
                words.push("::".to_owned());
            }
            token => words.push(token.to_string()),
        }
    }
}

/// What lies between the bracket that `words` starts with and its partner.
pub(crate) fn inside(words: &[String]) -> &[String] {
    let mut depth = 0;
    let end = words.iter().position(|word| {
        match word.as_str() {
            "{" | "[" | "(" => depth += 1,
            "}" | "]" | ")" => depth -= 1,
            _ => {}
        }
        depth == 0
    });
    &words[1..end.unwrap()]
}

/// What follows the item that `words` starts with, which ends with a `;` or a block.
pub(crate) fn after_item(mut words: &[String]) -> &[String] {
    while let Some(first) = words.first() {
        match first.as_str() {
            ";" => return &words[1..],
            "{" => return &words[inside(words).len() + 2..],
            "[" | "(" => words = &words[inside(words).len() + 2..],
            // It was a field or a variant, and the last of its list.
            "}" | "]" | ")" => break,
            _ => words = &words[1..],
        }
    }
    words
}

/// The names that the `use` at the start of `words` brings into scope.
pub(crate) fn imported_names(words: &[String]) -> Vec<String> {
    let length = words.iter().position(|it| it == ";").unwrap();
    let ends = words[..=length].windows(2);
    let ends = ends.filter(|it| is_name(&it[0]) && [",", "}", ";"].contains(&it[1].as_str()));
    ends.map(|it| it[0].clone()).collect()
}

pub(crate) fn is_name(word: &str) -> bool {
    word.starts_with(|it: char| it.is_alphabetic() || it == '_')
}

pub(crate) fn starts_with(words: &[String], start: &[&str]) -> bool {
    words.get(..start.len()).is_some_and(|it| it == start)
}
