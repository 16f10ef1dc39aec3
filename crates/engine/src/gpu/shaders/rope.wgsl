// Rotates heads in place. One head of one token a thread.

struct Params {
    tokens: u32,
    stride: u32,
    quads: u32,
    // -1 rotates the other way.
    sense: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> rotations: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> values: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= params.tokens {
        return;
    }
    let first = id.x * params.stride + id.y * params.quads;
    let apart = params.quads / 2u;
    for (var at = 0u; at < apart; at++) {
        let early = rotations[id.x * params.quads + 2u * at];
        let late = rotations[id.x * params.quads + 2u * at + 1u];
        let cosines = vec4f(early.xz, late.xz);
        let sines = vec4f(early.yw, late.yw) * params.sense;
        let a = values[first + at];
        let b = values[first + at + apart];
        values[first + at] = a * cosines - b * sines;
        values[first + at + apart] = b * cosines + a * sines;
    }
}
