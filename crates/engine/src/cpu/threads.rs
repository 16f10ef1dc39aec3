//! Work on all cores. In a browser, each worker has one thread.

/// Runs `work` inside the thread pool, so that each small parallel step need not wake the calling
/// thread.
pub fn in_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    #[cfg(not(target_arch = "wasm32"))]
    return rayon::scope(|_| work());
    #[cfg(target_arch = "wasm32")]
    work()
}

/// Has the pool's other threads look for tasks until there has been none for a while. A small pass
/// has hundreds of short steps, and waking a thread for each would take longer than the step.
pub fn keep_threads_awake() {
    #[cfg(not(target_arch = "wasm32"))]
    {
        const PATIENCE: std::time::Duration = std::time::Duration::from_micros(300);
        let caller = rayon::current_thread_index();
        rayon::spawn_broadcast(move |thread| {
            let mut last_task = std::time::Instant::now();
            while Some(thread.index()) != caller && last_task.elapsed() < PATIENCE {
                if rayon::yield_now() == Some(rayon::Yield::Executed) {
                    last_task = std::time::Instant::now();
                }
            }
        });
    }
}

/// Runs tasks on all cores natively, and in turn in a browser. Each thread has its own scratch.
pub fn for_each<T: Send, S: Default>(tasks: Vec<T>, work: impl Fn(&mut S, T) + Send + Sync) {
    #[cfg(not(target_arch = "wasm32"))]
    {
        use rayon::prelude::*;
        tasks.into_par_iter().for_each_init(S::default, work);
    }
    #[cfg(target_arch = "wasm32")]
    {
        let mut scratch = S::default();
        tasks.into_iter().for_each(|task| work(&mut scratch, task));
    }
}
