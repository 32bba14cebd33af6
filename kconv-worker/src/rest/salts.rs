//! Secrets that are part of a setting's name, as in Debezium's `column.mask.hash.….with.salt.SALT`.

use kconv::{Error, Params, Result, Setting};

const BEFORE_SALT: &str = ".with.salt.";

/// What stands for any secret.
pub(crate) fn mask() -> String {
    Setting::text("*", "").secret().redact("?")
}

/// A name as replies show it. Those of `params` that differ only in their salts are numbered.
pub(super) fn hide(name: &str, params: &Params) -> String {
    let Some((start, _)) = name.split_once(BEFORE_SALT) else {
        return name.to_owned();
    };
    let start = format!("{start}{BEFORE_SALT}");
    let earlier = params
        .iter()
        .filter(|&(other, _)| other.starts_with(&start) && other < name);
    match earlier.count() {
        0 => format!("{start}{}", mask()),
        count => format!("{start}{}{}", mask(), count + 1),
    }
}

/// Gives each name that is just as it was shown its `stored` salt. Any other mask in a name is an
/// error, since every value would be hashed with the mask as its salt.
pub(super) fn restore(given: &Params, stored: Option<&Params>) -> Result<Params> {
    let (mask, mut restored) = (mask(), given.clone());
    restored.retain(|name| !name.contains(&mask));
    for (shown, value) in given.iter().filter(|(name, _)| name.contains(&mask)) {
        let name = stored.and_then(|stored| {
            let mut names = stored.iter().map(|(name, _)| name);
            names.find(|name| hide(name, stored) == shown)
        });
        restored.insert(name.ok_or_else(|| unknown(given, shown))?, value);
    }
    Ok(restored)
}

fn unknown(given: &Params, name: &str) -> Error {
    given
        .invalid(
            name,
            format!("`{}` stands for no salt that is stored", mask()),
        )
        .with_help("send the whole name, with its salt")
}
