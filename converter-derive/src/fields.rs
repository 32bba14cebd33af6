//! The fields of a struct or of a variant.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{ExprPath, Fields, Member, Type, parse_quote};

use crate::attributes::{Attributes, Entry, optional};
use crate::case::Case;
use crate::expand::Expansion;
use crate::mistake::{Mistake, Result};

const KEYS: &[&str] = &[
    "scale",
    "precision",
    "unit",
    "truncate",
    "number",
    "as",
    "no_default",
];
/// The precision of a decimal that states none: the most that Spark and Iceberg take.
const USUAL_PRECISION: u8 = 38;

/// What a struct or a variant says about all its fields.
pub(crate) struct Owner<'a> {
    pub(crate) case: Case,
    /// Its `#[serde(default)]`.
    pub(crate) default: Option<&'a Entry>,
}

/// A field that serde writes.
struct Field<'a> {
    member: Member,
    own_type: &'a Type,
    attributes: Attributes,
}

/// The modules of `#[serde(with = …)]` that write what their field's type stands for.
enum KnownModule {
    Bytes,
    TimeAsText,
}

impl Expansion<'_> {
    /// The `Style`, and the `Vec` of `FieldInfo`.
    pub(crate) fn fields(
        &mut self,
        fields: &Fields,
        owner: &Owner<'_>,
    ) -> Result<(TokenStream, TokenStream)> {
        let (mut numbers, mut names, mut infos) = (Vec::new(), Vec::new(), Vec::new());
        for (position, field) in written(fields)?.iter().enumerate() {
            let name = match &field.member {
                Member::Named(ident) => (field.attributes.renaming("rename")?)
                    .unwrap_or_else(|| owner.case.of_field(&ident.unraw().to_string())),
                Member::Unnamed(_) => format!("field_{position}"),
            };
            if names.contains(&name) {
                return Err(Mistake::new(
                    &field.member,
                    format!("two fields are named `{name}`"),
                ));
            }
            let number = field.attributes.number(1, &mut numbers)?;
            infos.push(self.field_info(field, &name, number, owner)?);
            names.extend((!field.attributes.serde.has("flatten")).then_some(name));
        }
        let style = match fields {
            Fields::Named(_) => quote!(Named),
            Fields::Unnamed(_) => quote!(Tuple),
            Fields::Unit => quote!(Unit),
        };
        let root = &self.root;
        Ok((
            quote!(#root::derived::Style::#style),
            quote!(::std::vec![#(#infos),*]),
        ))
    }

    /// The description of the field that a newtype is written as, unless serde skips that.
    pub(crate) fn only_field(&mut self, fields: &Fields) -> Result<Option<TokenStream>> {
        let fields = written(fields)?;
        let Some(field) = fields.first() else {
            return Ok(None);
        };
        if let Some(entry) = field.attributes.connect.any(&["number", "no_default"]) {
            return Err(entry.mistake("a newtype's value is no field of the schema"));
        }
        self.description(field).map(Some)
    }

    fn field_info(
        &mut self,
        field: &Field<'_>,
        name: &str,
        number: Option<u32>,
        owner: &Owner<'_>,
    ) -> Result<TokenStream> {
        let Attributes { connect, serde, .. } = &field.attributes;
        let is_flattened = serde.has("flatten");
        if let Some(entry) = connect.get("number").filter(|_| is_flattened) {
            return Err(entry.mistake("a flattened struct has no number: number its fields"));
        }
        let condition = serde.get("skip_serializing_if").map(Entry::text);
        let skipped = match condition.transpose()?.unwrap_or_default() {
            name if name.ends_with("::is_none") => quote!(None),
            name if name.ends_with("::is_empty") => quote!(Empty),
            _ => quote!(Default),
        };
        let (description, default) = (self.description(field)?, self.default(field, owner)?);
        let (aliases, doc) = (field.attributes.aliases(), field.attributes.doc());
        let (root, number, default) = (&self.root, optional(number), optional(default));
        Ok(quote! {
            #root::derived::FieldInfo {
                name: #name,
                aliases: #aliases,
                doc: #doc,
                number: #number,
                description: #description,
                is_flattened: #is_flattened,
                default: #default,
                skipped: #root::derived::Skipped::#skipped,
            }
        })
    }

    fn description(&mut self, field: &Field<'_>) -> Result<TokenStream> {
        let connect = &field.attributes.connect;
        let module = field.module()?;
        let like = match (connect.get("as"), &module) {
            (Some(like), _) => like.value("a type")?,
            (None, Some(KnownModule::Bytes)) => as_bytes(field.own_type),
            (None, _) => field.own_type.clone(),
        };
        let mut description = self.describe(&like);
        let (root, span) = (&self.root, like.span());
        if let Some(KnownModule::TimeAsText) = module {
            description.extend(quote!(.spelled_as_text()));
        }
        if let Some((scale, precision)) = field.digits()? {
            description.extend(quote_spanned!(span=> .with_scale::<#like>(#scale, #precision)));
        }
        if let Some(unit) = connect.get("unit") {
            let unit = match &*unit.text()? {
                "millis" => quote!(Milliseconds),
                "micros" => quote!(Microseconds),
                "nanos" => quote!(Nanoseconds),
                _ => return Err(unit.unexpected(r#""millis", "micros" or "nanos""#)),
            };
            description.extend(quote_spanned!(span=> .with_unit::<#like>(#root::TimeUnit::#unit)));
        }
        if connect.flag("truncate")? {
            description.extend(quote_spanned!(span=> .truncated::<#like>()));
        }
        Ok(description)
    }

    /// The `FieldDefault`, if serde has a default for the field.
    fn default(&mut self, field: &Field<'_>, owner: &Owner<'_>) -> Result<Option<TokenStream>> {
        let Attributes { connect, serde, .. } = &field.attributes;
        let (own_type, member) = (field.own_type, &field.member);
        let value = match (
            serde.get("default"),
            owner.default,
            connect.get("no_default"),
        ) {
            (Some(own), ..) => self.call(own, own_type)?,
            (None, Some(of_all), _) => {
                let all = self.call(of_all, &parse_quote!(Self))?;
                quote!(#all.#member)
            }
            (None, None, Some(entry)) => {
                return Err(entry.mistake("the field has no `#[serde(default)]` to leave out"));
            }
            (None, None, None) => return Ok(None),
        };
        let root = self.root.clone();
        // The type's own `Serialize` is not what an unknown module writes.
        let write = if connect.has("as") && serde.any(&["with", "serialize_with"]).is_some() {
            quote!(|_| ::core::option::Option::None)
        } else {
            self.require(own_type, &quote!(#root::derived::SerdeSerialize));
            quote!(|slot| {
                #[allow(unused_imports)]
                use #root::derived::{WriteDefault as _, WriteNoDefault as _};
                (&#root::derived::DefaultValue::<#own_type>(&#value)).write_default(slot)
            })
        };
        let is_stated = !connect.flag("no_default")?;
        Ok(Some(
            quote!(#root::derived::FieldDefault { write: #write, is_stated: #is_stated }),
        ))
    }

    /// The call that `default` or `default = "path"` stands for.
    fn call(&mut self, default: &Entry, of: &Type) -> Result<TokenStream> {
        if default.has_value() {
            let path: ExprPath = default.quoted()?;
            return Ok(quote!(#path()));
        }
        self.require(of, &quote!(::core::default::Default));
        Ok(quote!(<#of as ::core::default::Default>::default()))
    }
}

impl Field<'_> {
    /// The module that writes the field. One that is not known needs `#[connect(as = …)]`.
    fn module(&self) -> Result<Option<KnownModule>> {
        let Some(entry) = self.attributes.serde.any(&["with", "serialize_with"]) else {
            return Ok(None);
        };
        let path = entry.text()?;
        let has = |name| path.split("::").any(|part| part == name);
        match () {
            () if has("serde_bytes") => Ok(Some(KnownModule::Bytes)),
            () if has("rfc3339") || has("iso8601") => Ok(Some(KnownModule::TimeAsText)),
            () if self.attributes.connect.has("as") => Ok(None),
            () => Err(entry.mistake(
                "the schema cannot tell what this writes: name a type that is serialized alike, as \
                 in `#[connect(as = String)]`",
            )),
        }
    }

    /// The scale and the precision.
    fn digits(&self) -> Result<Option<(u8, u8)>> {
        let connect = &self.attributes.connect;
        match (connect.get("scale"), connect.get("precision")) {
            (None, None) => Ok(None),
            (None, Some(precision)) => Err(precision.mistake("`precision` needs a `scale`")),
            (Some(scale), precision) => {
                let precision =
                    precision.map_or(Ok(USUAL_PRECISION), |it| it.integer(1..=u8::MAX))?;
                Ok(Some((scale.integer(0..=precision)?, precision)))
            }
        }
    }
}

fn written(fields: &Fields) -> Result<Vec<Field<'_>>> {
    let mut written = Vec::new();
    for (field, member) in fields.iter().zip(fields.members()) {
        let attributes = Attributes::read(&field.attrs, "a field", KEYS)?;
        let serde = &attributes.serde;
        let one_way = ["skip_serializing", "skip_deserializing"];
        if serde.has("skip") || one_way.iter().all(|key| serde.has(key)) {
            continue;
        }
        let sometimes = serde.any(&one_way).or(serde.get("skip_serializing_if"));
        if let Some(entry) = sometimes.filter(|_| field.ident.is_none()) {
            return Err(entry.mistake("the values after this one would change places: use `skip`"));
        }
        match serde.get("skip_serializing") {
            Some(_) if serde.has("default") => {}
            Some(entry) => {
                return Err(entry.mistake(
                    "a message without this field could not be read: add `default`, or use `skip`",
                ));
            }
            None => written.push(Field {
                member,
                own_type: &field.ty,
                attributes,
            }),
        }
    }
    Ok(written)
}

/// Bytes, in an `Option` if `of` is one.
fn as_bytes(of: &Type) -> Type {
    let tokens = of.to_token_stream().into_iter();
    match tokens.map(|it| it.to_string()).any(|it| it == "Option") {
        true => parse_quote!(::core::option::Option<::std::vec::Vec<u8>>),
        false => parse_quote!(::std::vec::Vec<u8>),
    }
}
