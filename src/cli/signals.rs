//! The signals that ask a command to stop.

use std::io;

/// Each call waits for a signal to stop, and gives its number.
#[cfg(unix)]
pub(super) fn signals() -> io::Result<impl AsyncFnMut() -> i32> {
    use tokio::signal::unix::{SignalKind, signal};
    // `nohup` asks for this by ignoring the signal. Only Linux shows it without `unsafe`.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignores_hangup = ignored
        .is_some_and(|mask| u128::from_str_radix(mask.trim(), 16).is_ok_and(|mask| mask & 1 == 1));
    let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
    let [mut interrupt, mut terminate, mut hangup] =
        [signal(kinds[0])?, signal(kinds[1])?, signal(kinds[2])?];
    let mut heeds_hangup = !ignores_hangup;
    Ok(async move || {
        // A closing terminal may hang up twice, which is no reason to cut a drain short.
        let heeds_hangup = std::mem::take(&mut heeds_hangup);
        tokio::select! {
            _ = interrupt.recv() => kinds[0].as_raw_value(),
            _ = terminate.recv() => kinds[1].as_raw_value(),
            _ = hangup.recv(), if heeds_hangup => kinds[2].as_raw_value(),
        }
    })
}

#[cfg(windows)]
pub(super) fn signals() -> io::Result<impl AsyncFnMut() -> i32> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move || interrupt.recv().await.map_or(2, |()| 2))
}

/// Waits for Ctrl-\, and gives its number. By default it would leave a command's children running.
#[cfg(unix)]
pub(super) fn quit() -> io::Result<impl Future<Output = i32>> {
    let kind = tokio::signal::unix::SignalKind::quit();
    let mut quit = tokio::signal::unix::signal(kind)?;
    Ok(async move {
        quit.recv().await;
        kind.as_raw_value()
    })
}

#[cfg(windows)]
pub(super) fn quit() -> io::Result<impl Future<Output = i32>> {
    Ok(std::future::pending())
}
