// An activation in place. One quad a thread.

struct Params {
    activation: vec2f,
    quads: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> values: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < params.quads {
        let at = id.y * params.quads + id.x;
        values[at] = gated(values[at], vec4f(1.0));
    }
}
