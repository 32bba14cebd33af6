//! `sasl.jaas.config`. No error shows any of it, since a slip may put the password anywhere.

use std::fmt;
use std::iter::Peekable;
use std::str::Chars;

use converter_core::{Error, Params, Result, Setting};

const EXAMPLE: &str = "write it as org.apache.kafka.common.security.plain.PlainLoginModule \
                       required username=\"NAME\" password=\"SECRET\";";

/// The one login module that `sasl.jaas.config` names, and its options. `Debug` shows none of it.
///
/// ```
/// use converter_core::Params;
/// use converter_registry::internal::Jaas;
///
/// let text = r#"org.example.PlainLoginModule required username="ann" password="secret";"#;
/// let jaas = Jaas::read(&Params::new().with("sasl.jaas.config", text))?;
/// assert_eq!(jaas.module(), Some("PlainLoginModule"));
/// assert_eq!(jaas.option("username"), Some("ann"));
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Jaas {
    module: Option<String>,
    options: Params,
    /// Knows where the setting was written.
    written: Params,
}

enum Token {
    Word(String),
    Equals,
    End,
}

impl Jaas {
    /// `sasl.jaas.config`.
    pub const SETTING: Setting = Setting::text(
        "sasl.jaas.config",
        "The Kafka client's login module and its options, for `SASL_OAUTHBEARER_INHERIT`.",
    )
    .secret();

    /// Parses the setting. If it is unset, there is no module and no option.
    ///
    /// # Errors
    ///
    /// A configuration error if it is malformed.
    pub fn read(params: &Params) -> Result<Self> {
        let mut jaas = Self {
            module: None,
            options: Params::new(),
            written: params.clone(),
        };
        let text = params.get(Self::SETTING.name());
        if let Some(text) = text.filter(|text| !text.trim().is_empty()) {
            (jaas.parse(text)).map_err(|problem| jaas.invalid(problem).with_help(EXAMPLE))?;
        }
        Ok(jaas)
    }

    /// The module's class, without its package.
    pub fn module(&self) -> Option<&str> {
        self.module.as_deref()?.rsplit('.').next()
    }

    /// The options, exactly as they were written.
    pub fn options(&self) -> &Params {
        &self.options
    }

    /// The trimmed value of an option, unless that is empty.
    pub fn option(&self, name: &str) -> Option<&str> {
        let value = self.options.get(name).map(str::trim);
        value.filter(|value| !value.is_empty())
    }

    /// A configuration error about the setting, with its full name and its place.
    pub fn invalid(&self, problem: impl Into<String>) -> Error {
        self.written.invalid(Self::SETTING.name(), problem)
    }

    fn parse(&mut self, text: &str) -> Result<(), &'static str> {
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
        for option in options.chunks(3) {
            let [Token::Word(name), Token::Equals, Token::Word(value)] = option else {
                return Err("expected each option as NAME=\"VALUE\", and one login module");
            };
            self.options.insert(name, value);
        }
        self.module = Some(module.clone());
        Ok(())
    }
}

impl fmt::Debug for Jaas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Jaas").finish_non_exhaustive()
    }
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
