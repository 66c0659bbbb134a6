//! Files of tokens and certificates, which a server reads again whenever they are replaced.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::sync::watch;

use super::Error;

const CHECK_EVERY: Duration = Duration::from_secs(1);

pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(Error::because(format!("cannot read {}", path.display())))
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
            let seen = read().map_err(|error| describe(&error));
            // Files that are still being written get until the next check to be finished.
            if seen == last_seen && seen != tried {
                tried = seen.clone();
                let parsed = seen
                    .clone()
                    .and_then(|contents| parse(&contents).map_err(|error| describe(&error)));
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
    std::thread::Builder::new()
        .spawn(follow)
        .map_err(Error::because("cannot start to watch the files"))?;
    Ok(receiver)
}

fn describe(error: &Error) -> String {
    match std::error::Error::source(error) {
        Some(cause) => format!("{error}: {cause}"),
        None => error.to_string(),
    }
}
