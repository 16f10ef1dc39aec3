// `workspace.rs` describes the fields.
struct Node {
    parent: u32,
    end: u32,
    depth: u32,
    source: u32,
    computed_row: u32,
}

const CACHED = 0x80000000u;
