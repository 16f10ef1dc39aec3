// A scaled copy with dropout. One quad a thread.

struct Params {
    quads: u32,
    scale: f32,
    salt: u32,
    threshold: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> input: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> output: array<vec4f>;

fn hash(numbers: vec4u) -> vec4u {
    let state = numbers * 747796405u + 2891336453u;
    let word = ((state >> ((state >> vec4u(28u)) + 4u)) ^ state) * 277803737u;
    return (word >> vec4u(22u)) ^ word;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < params.quads {
        let at = id.y * params.quads + id.x;
        let draws = hash((4u * at + vec4u(0u, 1u, 2u, 3u)) ^ vec4u(params.salt));
        output[at] = select(input[at] * params.scale, vec4f(), draws < vec4u(params.threshold));
    }
}
