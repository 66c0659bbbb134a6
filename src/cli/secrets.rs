//! Files of tokens and certificates, which a server reads again whenever they are replaced.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use encoding_rs_io::DecodeReaderBytes;
use tokio::sync::watch;

use super::{Error, read_file};

const CHECK_EVERY: Duration = Duration::from_secs(1);

/// One token to a line. No message shows a line's text, since that may be a secret.
pub(super) fn parse_tokens(path: &Path, bytes: &[u8]) -> Result<Vec<String>, Error> {
    let (name, mut text) = (path.display(), String::new());
    DecodeReaderBytes::new(bytes)
        .read_to_string(&mut text)
        .map_err(Error::cannot(format!("read {name}")))?;
    let lines = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty());
    let tokens = lines.map(|(line, number)| match line.bytes().all(|byte| byte.is_ascii_graphic()) {
        true => Ok(line.to_owned()),
        false => Err(Error::Usage(format!(
            "{name}, line {number}: a token is printable ASCII with no spaces; write only the token"
        ))),
    });
    match tokens.collect::<Result<Vec<_>, _>>()? {
        none if none.is_empty() => {
            Err(Error::Usage(format!("{name} has no token; write one on each line")))
        }
        tokens => Ok(tokens),
    }
}

/// What `parse` makes of the files' contents, kept up to date for as long as anyone has a receiver.
///
/// Contents are compared, and not times or inodes, so every way of replacing a file is noticed.
pub(super) fn rotating<T: Send + Sync + 'static>(
    paths: Vec<PathBuf>,
    parse: impl Fn(&[Vec<u8>]) -> Result<T, Error> + Send + 'static,
) -> Result<watch::Receiver<T>, Error> {
    let files = Vec::from_iter(paths.iter().map(|path| path.display().to_string())).join(", ");
    let read = move || paths.iter().map(|path| read_file(path)).collect::<Result<Vec<_>, _>>();
    let first = read()?;
    let (sender, receiver) = watch::channel(parse(&first)?);
    let follow = move || {
        let (mut tried, mut last_seen) = (Ok(first.clone()), Ok(first));
        while !sender.is_closed() {
            std::thread::sleep(CHECK_EVERY);
            let seen = read().map_err(|error| error.with_cause());
            // Files that are still being written get until the next check to be finished.
            if seen == last_seen && seen != tried {
                tried = seen.clone();
                let parsed = seen
                    .clone()
                    .and_then(|contents| parse(&contents).map_err(|error| error.with_cause()));
                match parsed.map(|value| sender.send_replace(value)) {
                    Ok(_) => tracing::info!(files, "reloaded"),
                    Err(cause) => {
                        tracing::warn!(files, cause, "cannot reload; the old stay in use")
                    }
                }
            }
            last_seen = seen;
        }
    };
    std::thread::Builder::new().spawn(follow).map_err(Error::cannot("start to watch the files"))?;
    Ok(receiver)
}
