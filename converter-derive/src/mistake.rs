//! A compile error, with the tokens that it points at.

use proc_macro2::TokenStream;
use quote::ToTokens;

pub(crate) type Result<T> = std::result::Result<T, Mistake>;

#[derive(Debug)]
pub(crate) struct Mistake {
    pub(crate) at: TokenStream,
    pub(crate) message: String,
}

impl Mistake {
    pub(crate) fn new(at: impl ToTokens, message: impl Into<String>) -> Self {
        Self {
            at: at.into_token_stream(),
            message: message.into(),
        }
    }

    pub(crate) fn into_compile_error(self) -> TokenStream {
        syn::Error::new_spanned(self.at, self.message).into_compile_error()
    }
}
