//! Gives memory back after a start, or after a crowd has left. glibc's allocator would keep it for good.

use std::time::Duration;

use tokio::sync::Notify;

const DELAY: Duration = Duration::from_secs(5);

/// Trims the heap a little after each notice. An idle board gets none, and is never woken.
pub async fn trim_after(freed: &Notify) {
    loop {
        freed.notified().await;
        trim_soon().await;
    }
}

pub async fn trim_soon() {
    tokio::time::sleep(DELAY).await;
    trim();
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "no safe crate offers this one call")]
fn trim() {
    unsafe extern "C" {
        safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
    }
    malloc_trim(0);
}

/// Other allocators return free pages by themselves.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn trim() {}
