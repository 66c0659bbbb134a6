//! TLS and client certificates, from both ends, with certificates made here.

use std::path::Path;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::support::process::{Server, run};

/// Writes an authority to `{name}-ca.pem`, and a certificate from it to `{name}.pem` and `.key`.
fn issue(folder: &Path, name: &str) -> [String; 3] {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, name);
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new(["127.0.0.1".to_owned()])
        .unwrap()
        .signed_by(&key, &authority)
        .unwrap();
    [("-ca.pem", authority.pem()), (".pem", certificate.pem()), (".key", key.serialize_pem())].map(
        |(suffix, pem)| {
            let path = folder.join(format!("{name}{suffix}"));
            std::fs::write(&path, pem).unwrap();
            path.to_str().unwrap().to_owned()
        },
    )
}

#[test]
fn only_the_right_certificates_get_through() {
    let folder = tempfile::tempdir().unwrap();
    let [
        [server_ca, server_cert, server_key],
        [client_ca, cert, key],
        [other_ca, other_cert, other_key],
    ] = ["server", "client", "other"].map(|name| issue(folder.path(), name));
    let open = Server::start(&["--tls-cert", &server_cert, "--tls-key", &server_key]);
    let strict = Server::start(&[
        "--tls-cert",
        &server_cert,
        "--tls-key",
        &server_key,
        "--tls-client-ca",
        &client_ca,
    ]);

    for (server, scheme, flags, is_served) in [
        (&open, "https", &["--tls-ca", &server_ca][..], true),
        (&open, "http", &[], false),
        (&open, "https", &["--tls-ca", &other_ca], false),
        (&strict, "https", &["--tls-ca", &server_ca, "--tls-cert", &cert, "--tls-key", &key], true),
        (&strict, "http", &[], false),
        (&strict, "https", &["--tls-ca", &server_ca], false),
        (
            &strict,
            "https",
            &["--tls-ca", &server_ca, "--tls-cert", &other_cert, "--tls-key", &other_key],
            false,
        ),
    ] {
        let url = format!("{scheme}://{}", server.address);
        let output = run(
            &[&["solve", "--server", &url, "--retry-for", "200ms"], flags].concat(),
            "[[-1,-1],[-1,3]]",
        );
        let expected = if is_served { (0, "{\"moves\":1}\n") } else { (2, "") };
        assert_eq!((output.code, &*output.stdout), expected, "{url} {flags:?}: {}", output.stderr);
    }
    assert_eq!(
        [open.metric("ladders_boards_total"), strict.metric("ladders_boards_total")],
        [1.0; 2]
    );
}
