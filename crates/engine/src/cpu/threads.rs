//! Work on all cores. In a browser, each worker has one thread.

/// Runs `work` inside the thread pool, so that each parallel step need not wake the calling thread.
/// If its steps are short, the other threads stay awake between them.
#[cfg(not(target_arch = "wasm32"))]
pub fn in_pool<T: Send>(has_short_steps: bool, work: impl FnOnce() -> T + Send) -> T {
    rayon::scope(|_| {
        let under_way = std::sync::Arc::new(());
        if has_short_steps {
            let (caller, work) =
                (rayon::current_thread_index(), std::sync::Arc::downgrade(&under_way));
            rayon::spawn_broadcast(move |thread| {
                look_for_tasks(|| Some(thread.index()) != caller && work.strong_count() > 0);
            });
        }
        work()
    })
}

#[cfg(target_arch = "wasm32")]
pub fn in_pool<T>(_has_short_steps: bool, work: impl FnOnce() -> T) -> T {
    work()
}

/// Waking a thread for each of a small pass's hundreds of steps would take longer than the steps.
#[cfg(not(target_arch = "wasm32"))]
fn look_for_tasks(is_needed: impl Fn() -> bool) {
    use std::time::{Duration, Instant};
    const PATIENCE: Duration = Duration::from_micros(300);
    thread_local!(static IS_LOOKING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });
    // One of the tasks may be another pass's call of this function, and the stack would grow with each.
    if IS_LOOKING.replace(true) {
        return;
    }
    let mut last_task = Instant::now();
    while is_needed() && last_task.elapsed() < PATIENCE {
        if rayon::yield_now() == Some(rayon::Yield::Executed) {
            last_task = Instant::now();
        }
    }
    IS_LOOKING.set(false);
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

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn any_number_of_small_passes_fit_on_the_threads_stacks() {
        let done = AtomicUsize::new(0);
        let step = |(): &mut (), count| _ = done.fetch_add(count, Ordering::Relaxed);
        let passes = || (0..30_000).for_each(|_| in_pool(true, || for_each(vec![1; 4], step)));
        std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(passes))));
        assert_eq!(done.into_inner(), 3 * 30_000 * 4);
    }
}
