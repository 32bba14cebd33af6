//! Running in a runtime of one's own, until a signal says to stop.

use std::pin::Pin;

use kconv::{Error, Result};

/// Starts a Tokio runtime, and gives `work` a future that completes at SIGTERM,
/// SIGHUP or Ctrl-C.
pub(crate) fn run_until_signal(
    work: impl AsyncFnOnce(Pin<&mut dyn Future<Output = ()>>) -> Result<()>,
) -> Result<()> {
    if tokio::runtime::Handle::try_current().is_ok() {
        return Err(
            Error::config("this call starts a runtime, and was made inside a runtime")
                .with_help("await `run_until`"),
        );
    }
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(async { work(std::pin::pin!(termination()?)).await });
    // A read of standard input cannot be cancelled.
    runtime.shutdown_background();
    outcome
}

/// Completes at SIGTERM, SIGHUP or Ctrl-C, which do not end the process once this has returned.
#[cfg(unix)]
fn termination() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let hangup = (!ignores_hangup()).then(SignalKind::hangup);
    let kinds = [SignalKind::terminate(), SignalKind::interrupt()]
        .into_iter()
        .chain(hangup);
    let mut signals = kinds.map(signal).collect::<Result<Vec<_>, _>>()?;
    Ok(std::future::poll_fn(move |cx| {
        let has_come = signals
            .iter_mut()
            .any(|signal| signal.poll_recv(cx).is_ready());
        if has_come {
            std::task::Poll::Ready(())
        } else {
            std::task::Poll::Pending
        }
    }))
}

/// Whether the worker was started by `nohup`, which listening for SIGHUP would undo. Only Linux tells
/// without `unsafe`; elsewhere, `nohup` leaves no terminal on standard error.
#[cfg(unix)]
fn ignores_hangup() -> bool {
    use std::io::IsTerminal;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = ignored.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok());
    mask.map_or_else(|| !std::io::stderr().is_terminal(), |mask| mask & 1 == 1)
}

#[cfg(windows)]
fn termination() -> Result<impl Future<Output = ()>> {
    let (mut first, mut second) = (
        tokio::signal::windows::ctrl_close()?,
        tokio::signal::windows::ctrl_c()?,
    );
    Ok(async move {
        tokio::select! {
            _ = first.recv() => {}
            _ = second.recv() => {}
        }
    })
}
