//! The server has one thread, and no vote should wait while megabytes are parsed, packed or signed.

pub async fn off_thread<T: Send + 'static>(is_bulky: bool, work: impl FnOnce() -> T + Send + 'static) -> T {
    if !is_bulky {
        return work();
    }
    tokio::task::spawn_blocking(work).await.expect("such work does not panic")
}
