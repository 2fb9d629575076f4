//! HTTPS on loopback, with a certificate authority that lasts for one test.
//!
//! The servers are tasks of the test's runtime, which needs a thread beside the test's own.
//! Only on Linux does `SSL_CERT_FILE` stand for the system's store.
#![cfg(target_os = "linux")]

use std::process::Command;
use std::sync::Arc;

use rcgen::{
    BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair,
};
use tempfile::NamedTempFile;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;

use crate::harness::Ran;

pub(crate) struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    file: NamedTempFile,
}

impl Authority {
    pub(crate) fn new() -> Self {
        let mut about = CertificateParams::default();
        about.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        about.distinguished_name.push(DnType::CommonName, "Test authority");
        let issuer = CertifiedIssuer::self_signed(about, KeyPair::generate().unwrap()).unwrap();
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, issuer.pem()).unwrap();
        Self { issuer, file }
    }

    /// Runs `command` with this authority as the only one in the system's store.
    pub(crate) fn trusted_by(&self, command: &mut Command) -> Ran {
        command.env("SSL_CERT_FILE", self.file.path()).output().unwrap().into()
    }

    pub(crate) fn certify(&self, names: &[&str]) -> (Certificate, KeyPair) {
        let names = Vec::from_iter(names.iter().map(|name| name.to_string()));
        let (about, key) = (CertificateParams::new(names).unwrap(), KeyPair::generate().unwrap());
        (about.signed_by(&key, &self.issuer).unwrap(), key)
    }

    /// Puts TLS, with a certificate for `name`, before the `plain` server. Gives `localhost:PORT`.
    pub(crate) async fn front(&self, name: &str, plain: impl ToString) -> String {
        let (certificate, key) = self.certify(&[name]);
        let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config = config.with_single_cert(vec![certificate.into()], key.into()).unwrap();
        let acceptor = TlsAcceptor::from(Arc::new(config));
        relay(plain.to_string(), move |client| acceptor.accept(client)).await
    }
}

/// The URL of a proxy that leads every tunnel to `server`, which can then have any name.
pub(crate) async fn proxy_to(server: &str) -> String {
    let greet = async |client| {
        let (mut client, mut request) = (BufReader::new(client), String::new());
        while !request.ends_with("\r\n\r\n") && client.read_line(&mut request).await? > 0 {}
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.map(|()| client)
    };
    format!("http://{}", relay(server.into(), greet).await)
}

/// Joins each client to `server`, once `greet` is done with it.
async fn relay<F, S>(server: String, greet: impl Fn(TcpStream) -> F + Send + 'static) -> String
where
    F: Future<Output = std::io::Result<S>> + Send + 'static,
    S: AsyncRead + AsyncWrite + Unpin + Send,
{
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let host = format!("localhost:{}", listener.local_addr().unwrap().port());
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let (greeting, server) = (greet(client), server.clone());
            tokio::spawn(async move {
                let mut client = greeting.await?;
                tokio::io::copy_bidirectional(&mut client, &mut TcpStream::connect(server).await?)
                    .await
            });
        }
    });
    host
}
