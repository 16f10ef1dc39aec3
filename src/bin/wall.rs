//! `join.html`, for a room's projector. It is apart so that phones need not download it.

fn main() {
    #[cfg(target_arch = "wasm32")]
    whosenorm_app::join::start_wall();
}
