//! The `impl` for a struct or an enum.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Fields, Ident, Path, Type, WherePredicate, parse_quote};

use crate::attributes::{Attributes, check_type_name};
use crate::fields::Owner;
use crate::mistake::{Mistake, Result};

/// What the parts of one expansion share.
pub(crate) struct Expansion<'a> {
    input: &'a DeriveInput,
    /// The path to the crate that has the trait.
    pub(crate) root: Path,
    /// The variable that holds the `Describer`.
    types: Ident,
    /// The type parameters that the described fields use.
    used: Vec<&'a Ident>,
    bounds: Vec<WherePredicate>,
}

pub(crate) fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let attributes = Attributes::read(&input.attrs, "a type", &["name", "as", "crate"])?;
    let root = attributes.connect.get("crate").map(|it| it.value("a path"));
    let mut expansion = Expansion {
        input,
        root: root.unwrap_or_else(|| Ok(parse_quote!(::kconv)))?,
        types: Ident::new("types", Span::mixed_site()),
        used: Vec::new(),
        bounds: Vec::new(),
    };
    let body = expansion.body(&attributes)?;
    let Expansion {
        root,
        types,
        used,
        bounds,
        ..
    } = expansion;
    let mut generics = input.generics.clone();
    let predicates = &mut generics.make_where_clause().predicates;
    predicates.extend(
        used.iter()
            .map(|it| -> WherePredicate { parse_quote!(#it: #root::ConnectSchema) }),
    );
    predicates.extend(bounds);
    let (parameters, arguments, where_clause) = generics.split_for_impl();
    let name = &input.ident;
    Ok(quote! {
        #[automatically_derived]
        impl #parameters #root::ConnectSchema for #name #arguments #where_clause {
            fn describe(#types: &mut #root::Describer) -> #root::Description {
                #body
            }
        }
    })
}

impl<'a> Expansion<'a> {
    fn body(&mut self, attributes: &Attributes) -> Result<TokenStream> {
        let (input, types) = (self.input, self.types.clone());
        if let Some(inner) = self.serialized_like(attributes)? {
            if let Some(name) = attributes.connect.get("name") {
                return Err(name.mistake("the type is written as another, and so has no name"));
            }
            return Ok(quote!(#types.newtype::<Self>(|#types| #inner)));
        }
        let (method, arguments) = match &input.data {
            Data::Struct(data) => {
                if let Some(tag) = attributes.serde.get("tag") {
                    return Err(
                        tag.mistake("a struct's `tag` is no field: give it a field instead")
                    );
                }
                let owner = Owner {
                    case: attributes.case("rename_all")?,
                    default: attributes.serde.get("default"),
                };
                let (style, fields) = self.fields(&data.fields, &owner)?;
                (quote!(structure), quote!(#style, |#types| #fields))
            }
            Data::Enum(data) => {
                let (tag, variants) = self.variants(data, attributes)?;
                (quote!(enumeration), quote!(#tag, |#types| #variants))
            }
            Data::Union(data) => {
                return Err(Mistake::new(
                    data.union_token,
                    "a union has no schema: use an enum",
                ));
            }
        };
        let info = self.type_info(attributes)?;
        let variable = Ident::new("info", Span::mixed_site());
        Ok(quote! {
            let #variable = #info;
            #types.#method::<Self>(&#variable, #arguments)
        })
    }

    /// The description of the other type that serde writes this one as, if there is one.
    fn serialized_like(&mut self, attributes: &Attributes) -> Result<Option<TokenStream>> {
        if let Some(other) = attributes.connect.get("as") {
            return Ok(Some(self.describe(&other.value("a type")?)));
        }
        if let Some(other) = attributes.serde.get("into") {
            return Ok(Some(self.describe(&other.quoted()?)));
        }
        let Data::Struct(data) = &self.input.data else {
            return Ok(None);
        };
        let is_newtype = matches!(data.fields, Fields::Unnamed(_)) && data.fields.len() == 1;
        match is_newtype || attributes.serde.has("transparent") {
            true => self.only_field(&data.fields),
            false => Ok(None),
        }
    }

    fn type_info(&self, attributes: &Attributes) -> Result<TokenStream> {
        let ident = &self.input.ident;
        let name = (attributes.type_name()?.or(attributes.renaming("rename")?))
            .unwrap_or_else(|| ident.unraw().to_string());
        check_type_name(&name, ident)?;
        let (root, types, doc) = (&self.root, &self.types, attributes.doc());
        let used = self.type_parameters().filter(|it| self.used.contains(it));
        Ok(quote! {
            #root::derived::TypeInfo {
                name: #name,
                arguments: ::std::vec![#(<#used as #root::ConnectSchema>::describe(#types)),*],
                doc: #doc,
            }
        })
    }

    /// The description of a type. If it has none, the compiler points at `of`.
    pub(crate) fn describe(&mut self, of: &Type) -> TokenStream {
        for parameter in self.type_parameters() {
            if mentions(of.to_token_stream(), parameter) && !self.used.contains(&parameter) {
                self.used.push(parameter);
            }
        }
        let (root, types) = (&self.root, &self.types);
        quote_spanned!(of.span()=> <#of as #root::ConnectSchema>::describe(#types))
    }

    /// Requires a bound of a type, if that may depend on the type's arguments.
    pub(crate) fn require(&mut self, of: &Type, bound: &TokenStream) {
        let is_self = of.to_token_stream().to_string() == "Self";
        if (self.type_parameters()).any(|it| is_self || mentions(of.to_token_stream(), it)) {
            self.bounds.push(parse_quote!(#of: #bound));
        }
    }

    fn type_parameters(&self) -> impl Iterator<Item = &'a Ident> + use<'a> {
        self.input.generics.type_params().map(|it| &it.ident)
    }
}

fn mentions(tokens: TokenStream, parameter: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == *parameter,
        TokenTree::Group(group) => mentions(group.stream(), parameter),
        _ => false,
    })
}
