//! `sasl.jaas.config`. No error shows any of it, since a slip may put the password anywhere.

use std::iter::Peekable;
use std::str::Chars;

use kconv::Params;

pub(super) const EXAMPLE: &str = "write it as org.apache.kafka.common.security.plain.PlainLoginModule \
                                  required username=\"NAME\" password=\"SECRET\";";

enum Token {
    Word(String),
    Equals,
    End,
}

/// The options of the one login module.
pub(super) fn options(text: &str) -> Result<Params, &'static str> {
    let tokens = tokens(text)?;
    let [
        Token::Word(module),
        Token::Word(_flag),
        options @ ..,
        Token::End,
    ] = tokens.as_slice()
    else {
        return Err("expected a login module, a flag, options and `;`");
    };
    if !module.ends_with(".PlainLoginModule") && !module.ends_with(".ScramLoginModule") {
        return Err("the login module must be PlainLoginModule or ScramLoginModule");
    }
    let option = |tokens: &[Token]| match tokens {
        [Token::Word(name), Token::Equals, Token::Word(value)] => Ok((name.clone(), value.clone())),
        _ => Err("expected each option as NAME=\"VALUE\", and one login module"),
    };
    options.chunks(3).map(option).collect()
}

fn tokens(text: &str) -> Result<Vec<Token>, &'static str> {
    let (mut rest, mut tokens) = (text.chars().peekable(), Vec::new());
    while let Some(first) = rest.next() {
        tokens.push(match first {
            '=' => Token::Equals,
            ';' => Token::End,
            '"' | '\'' => Token::Word(quoted(first, &mut rest).ok_or("a quote is not closed")?),
            _ if first.is_whitespace() => continue,
            _ => {
                let is_word = |next: &char| !next.is_whitespace() && !"=;\"'".contains(*next);
                let others = std::iter::from_fn(|| rest.next_if(is_word));
                Token::Word(std::iter::once(first).chain(others).collect())
            }
        });
    }
    Ok(tokens)
}

/// Reads to the closing quote, with the escapes of Java's `StreamTokenizer`.
fn quoted(quote: char, rest: &mut Peekable<Chars<'_>>) -> Option<String> {
    let mut text = String::new();
    loop {
        text.push(match rest.next()? {
            '\\' => escaped(rest)?,
            character if character == quote => return Some(text),
            character => character,
        });
    }
}

fn escaped(rest: &mut Peekable<Chars<'_>>) -> Option<char> {
    Some(match rest.next()? {
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        first @ '0'..='7' => {
            let further = std::iter::from_fn(|| rest.next_if(|next| next.is_digit(8)));
            let digits =
                std::iter::once(first).chain(further.take(if first <= '3' { 2 } else { 1 }));
            u8::from_str_radix(&digits.collect::<String>(), 8)
                .ok()?
                .into()
        }
        other => other,
    })
}
