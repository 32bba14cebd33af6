//! Proving who we are: SCRAM-SHA-256, MD5, or the password itself.

use bytes::Bytes;
use kconv::{Error, Result, Settings};
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{
    ChannelBinding, SCRAM_SHA_256, SCRAM_SHA_256_PLUS, ScramSha256,
};
use postgres_protocol::message::frontend;

use super::frames::{FrameReader, FrameWriter, not_postgres};
use super::server_error;
use super::tls::CertificateHash;
use crate::protocol::Cursor;
use crate::settings::table::{PASSWORD, USER};

// The kinds of `Authentication` message.
const ACCEPTED: u32 = 0;
const CLEAR_TEXT: u32 = 3;
const MD5: u32 = 5;
const SASL: u32 = 10;
const SASL_CONTINUE: u32 = 11;
const SASL_FINAL: u32 = 12;

pub(super) async fn sign_in(
    reader: &mut FrameReader,
    writer: &mut FrameWriter,
    settings: &Settings,
    binding: Option<CertificateHash>,
) -> Result<()> {
    let (kind, request) = next_request(reader).await?;
    let password = settings.get(&PASSWORD).map(str::as_bytes);
    let password = password.ok_or_else(|| settings.invalid(&PASSWORD, "the server asks for one"));
    match kind {
        ACCEPTED => return Ok(()),
        CLEAR_TEXT => send_password(writer, password?).await?,
        MD5 => {
            let salt = Cursor(&request).array()?;
            let hash = md5_hash(settings.text(&USER).as_bytes(), password?, salt);
            send_password(writer, hash.as_bytes()).await?;
        }
        SASL => {
            scram(
                reader,
                writer,
                password?,
                choose_mechanism(&request, binding)?,
            )
            .await?
        }
        _ => return Err(unknown_method()),
    }
    expect(reader, ACCEPTED).await.map(drop)
}

async fn send_password(writer: &mut FrameWriter, password: &[u8]) -> Result<()> {
    writer
        .send(|bytes| frontend::password_message(password, bytes))
        .await
}

fn choose_mechanism(
    offered: &[u8],
    binding: Option<CertificateHash>,
) -> Result<(&'static str, ChannelBinding)> {
    let offers = |name: &str| {
        offered
            .split(|&byte| byte == 0)
            .any(|it| it == name.as_bytes())
    };
    match binding {
        Some(CertificateHash(hash)) if offers(SCRAM_SHA_256_PLUS) => Ok((
            SCRAM_SHA_256_PLUS,
            ChannelBinding::tls_server_end_point(hash),
        )),
        _ if !offers(SCRAM_SHA_256) => Err(unknown_method()),
        // This lets a server that did offer binding see that someone has removed the offer.
        Some(_) => Ok((SCRAM_SHA_256, ChannelBinding::unrequested())),
        None => Ok((SCRAM_SHA_256, ChannelBinding::unsupported())),
    }
}

async fn scram(
    reader: &mut FrameReader,
    writer: &mut FrameWriter,
    password: &[u8],
    (mechanism, binding): (&str, ChannelBinding),
) -> Result<()> {
    let failed = |error| Error::denied(format!("SCRAM has failed: {error}"));
    let mut scram = ScramSha256::new(password, binding);
    writer
        .send(|bytes| frontend::sasl_initial_response(mechanism, scram.message(), bytes))
        .await?;
    scram
        .update(&expect(reader, SASL_CONTINUE).await?)
        .map_err(failed)?;
    writer
        .send(|bytes| frontend::sasl_response(scram.message(), bytes))
        .await?;
    scram
        .finish(&expect(reader, SASL_FINAL).await?)
        .map_err(failed)
}

async fn expect(reader: &mut FrameReader, expected: u32) -> Result<Bytes> {
    let (kind, rest) = next_request(reader).await?;
    (kind == expected).then_some(rest).ok_or_else(not_postgres)
}

/// The kind of the next `Authentication` message, and the rest of it.
async fn next_request(reader: &mut FrameReader) -> Result<(u32, Bytes)> {
    let frame = reader.next().await?;
    match frame.tag {
        b'R' => Ok((Cursor(&frame.body).u32()?, frame.body.slice(4..))),
        b'E' => Err(server_error(&frame.body)),
        _ => Err(not_postgres()),
    }
}

fn unknown_method() -> Error {
    Error::denied("the server asks for a way of signing in that is not implemented")
        .with_help("use `scram-sha-256`, `md5`, `password` or `cert` in its `pg_hba.conf`")
}
