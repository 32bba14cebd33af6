//! The variants of an enum.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{DataEnum, Fields, Variant};

use crate::attributes::{Attributes, Entry, optional};
use crate::expand::Expansion;
use crate::fields::Owner;
use crate::mistake::{Mistake, Result};

const UNTAGGED: &str = "an untagged variant could be read back as another: remove `untagged`";

impl Expansion<'_> {
    /// The `Option` of the tag, and the `Vec` of `VariantInfo`.
    pub(crate) fn variants(
        &mut self,
        data: &DataEnum,
        of_enum: &Attributes,
    ) -> Result<(TokenStream, TokenStream)> {
        refuse(of_enum.serde.get("untagged"), UNTAGGED)?;
        refuse(
            of_enum.serde.get("content"),
            "a schema has no place for `content`: use `tag` alone, or neither",
        )?;
        let tag = of_enum.serde.get("tag").map(Entry::text).transpose()?;
        // An enum's constants start at 0, and the members of a `oneof` at 1.
        let has_data = data
            .variants
            .iter()
            .any(|it| !matches!(it.fields, Fields::Unit));
        let lowest = u32::from(has_data || tag.is_some());
        let (mut numbers, mut names, mut infos) = (Vec::new(), Vec::new(), Vec::new());
        for variant in &data.variants {
            let attributes = Attributes::read(&variant.attrs, "a variant", &["name", "number"])?;
            if attributes
                .serde
                .any(&["skip", "skip_deserializing"])
                .is_some()
            {
                continue;
            }
            let renamed = of_enum
                .case("rename_all")?
                .of_variant(&variant.ident.unraw().to_string());
            let name = attributes.renaming("rename")?.unwrap_or(renamed);
            if names.contains(&name) {
                return Err(Mistake::new(
                    &variant.ident,
                    format!("two variants are named `{name}`"),
                ));
            }
            let number = attributes.number(lowest, &mut numbers)?;
            let content = self.content(variant, &attributes, of_enum)?;
            infos.push(self.variant_info(variant, &attributes, &name, number, &content)?);
            names.push(name);
        }
        if infos.is_empty() {
            return Err(Mistake::new(
                data.enum_token,
                "an enum without variants has no schema",
            ));
        }
        Ok((optional(tag), quote!(::std::vec![#(#infos),*])))
    }

    fn content(
        &mut self,
        variant: &Variant,
        attributes: &Attributes,
        of_enum: &Attributes,
    ) -> Result<TokenStream> {
        refuse(attributes.serde.get("untagged"), UNTAGGED)?;
        refuse(
            attributes.serde.any(&["with", "serialize_with"]),
            "the schema cannot tell what this writes: move it to the variant's field",
        )?;
        let root = self.root.clone();
        let fields = match &variant.fields {
            Fields::Unnamed(_) if variant.fields.len() == 1 => {
                match self.only_field(&variant.fields)? {
                    Some(inner) => return Ok(quote!(#root::derived::Content::Newtype(#inner))),
                    // serde writes a newtype whose field is skipped as a unit.
                    None => &Fields::Unit,
                }
            }
            fields => fields,
        };
        let case = match attributes.serde.has("rename_all") {
            true => attributes.case("rename_all")?,
            false => of_enum.case("rename_all_fields")?,
        };
        let (style, fields) = self.fields(
            fields,
            &Owner {
                case,
                default: None,
            },
        )?;
        Ok(quote!(#root::derived::Content::Fields(#style, #fields)))
    }

    fn variant_info(
        &self,
        variant: &Variant,
        attributes: &Attributes,
        name: &str,
        number: Option<u32>,
        content: &TokenStream,
    ) -> Result<TokenStream> {
        let (root, rust_name) = (&self.root, variant.ident.unraw().to_string());
        let (record_name, number) = (optional(attributes.type_name()?), optional(number));
        let (aliases, doc) = (attributes.aliases(), attributes.doc());
        let is_other = attributes.serde.has("other");
        Ok(quote! {
            #root::derived::VariantInfo {
                name: #name,
                rust_name: #rust_name,
                record_name: #record_name,
                aliases: #aliases,
                doc: #doc,
                number: #number,
                is_other: #is_other,
                content: #content,
            }
        })
    }
}

fn refuse(entry: Option<&Entry>, message: &str) -> Result<()> {
    entry.map_or(Ok(()), |entry| Err(entry.mistake(message)))
}
