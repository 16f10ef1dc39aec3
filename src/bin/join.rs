//! `join.html`, for a room's participants. It must stay small, for weak Wi-Fi.

fn main() {
    #[cfg(target_arch = "wasm32")]
    whosenorm_app::join::start_seat();
}
