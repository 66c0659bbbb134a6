//! The flags that send boards to servers.

use std::path::PathBuf;

use clap::Args;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity};
use tracing_subscriber::{filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};

use crate::server::{parse_tokens, read_file};
use crate::{cli::Error, client::Client};

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Server")]
pub(super) struct Flags {
    /// Solve on this server, such as http://127.0.0.1:50051; repeat it to spread over several
    #[arg(long, value_name = "URL")]
    server: Vec<String>,
    /// Give up after reconnecting for this long without an answer
    #[arg(long, value_name = "TIME", requires = "server", default_value_t = Client::RETRY_FOR.into())]
    retry_for: humantime::Duration,
    /// Send the first token in this file with every call
    #[arg(long, value_name = "FILE", requires = "server")]
    token_file: Option<PathBuf>,
    /// Trust this PEM authority, and not the system's
    #[arg(long, value_name = "FILE", requires = "server")]
    tls_ca: Option<PathBuf>,
    /// Present this PEM client certificate
    #[arg(long, value_name = "FILE", requires_all = ["server", "tls_key"])]
    tls_cert: Option<PathBuf>,
    /// The client certificate's PEM private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

impl Flags {
    /// The client, if there is a server, and what to call it in a message.
    pub(super) fn client(&self) -> Result<Option<(Client, String)>, Error> {
        let named = self.server.iter().map(|server| self.endpoint(server));
        let (endpoints, urls): (Vec<_>, Vec<_>) = named.collect::<Result<_, _>>()?;
        let mut endpoints = endpoints.into_iter();
        let Some(first) = endpoints.next() else {
            return Ok(None);
        };
        show_notices();
        let mut client = endpoints.fold(Client::new(first), Client::with_replica);
        if let Some(path) = &self.token_file {
            let token = parse_tokens(path, &read_file(path)?)?.remove(0);
            client = client.with_token(&token).expect("the token is printable ASCII");
        }
        Ok(Some((client.retry_for(self.retry_for.into()), urls.join(", "))))
    }

    fn endpoint(&self, server: &str) -> Result<(Endpoint, String), Error> {
        let has_tls_flags = self.tls_ca.is_some() || self.tls_cert.is_some();
        let url = match server.split_once("://") {
            None => format!("{}://{server}", if has_tls_flags { "https" } else { "http" }),
            Some(("http", _)) if has_tls_flags => {
                return Err(Error::Usage(format!(
                    "{server} is plaintext; the TLS flags need an https:// URL"
                )));
            }
            Some(("http" | "https", _)) => server.to_owned(),
            Some(_) => String::new(),
        };
        let mut endpoint = Endpoint::from_shared(url.clone()).map_err(|_| {
            Error::Usage(format!(
                "{server} is not a server's URL; use one like http://127.0.0.1:50051"
            ))
        })?;
        if url.starts_with("https") {
            let mut tls = match &self.tls_ca {
                Some(path) => {
                    ClientTlsConfig::new().ca_certificate(Certificate::from_pem(read_file(path)?))
                }
                None => ClientTlsConfig::new().with_native_roots(),
            };
            if let (Some(certificate), Some(key)) = (&self.tls_cert, &self.tls_key) {
                tls = tls.identity(Identity::from_pem(read_file(certificate)?, read_file(key)?));
            }
            endpoint = endpoint.tls_config(tls)?;
        }
        Ok((endpoint, url))
    }
}

/// Lets the client say on standard error that it is reconnecting.
fn show_notices() {
    let notices = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .without_time()
        .with_target(false)
        .with_ansi(false)
        .log_internal_errors(false);
    let filter = Targets::new().with_target("ladders", tracing::Level::WARN);
    tracing_subscriber::registry().with(filter).with(notices).init();
}
