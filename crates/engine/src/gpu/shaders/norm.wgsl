// RMSNorm or LayerNorm of whole rows, one a thread.

struct Params {
    tokens: u32,
    quads: u32,
    epsilon: f32,
    subtracts_mean: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> weights: array<vec4f>;
@group(0) @binding(2) var<storage, read> input: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> output: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= params.tokens {
        return;
    }
    let first = id.x * params.quads;
    var mean = 0.0;
    if params.subtracts_mean != 0u {
        for (var quad = 0u; quad < params.quads; quad++) {
            mean += dot(input[first + quad], vec4f(1.0));
        }
        mean /= f32(params.quads * 4u);
    }
    var squares = 0.0;
    for (var quad = 0u; quad < params.quads; quad++) {
        let values = input[first + quad] - mean;
        squares += dot(values, values);
    }
    let scale = 1.0 / sqrt(squares / f32(params.quads * 4u) + params.epsilon);
    for (var quad = 0u; quad < params.quads; quad++) {
        output[first + quad] = (input[first + quad] - mean) * scale * weights[quad];
    }
}
