// Takes a gradient back through RMSNorm, in place. One group of one token a thread.

struct Params {
    tokens: u32,
    stride: u32,
    first_quad: u32,
    quads: u32,
    epsilon: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> weights: array<vec4f>;
@group(0) @binding(2) var<storage, read> input: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> gradients: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= params.tokens {
        return;
    }
    let first = id.x * params.stride + params.first_quad + id.y * params.quads;
    var squares = 0.0;
    var along = 0.0;
    for (var at = 0u; at < params.quads; at++) {
        squares += dot(input[first + at], input[first + at]);
        along += dot(input[first + at], gradients[first + at] * weights[at]);
    }
    let count = f32(params.quads * 4u);
    let scale = 1.0 / sqrt(squares / count + params.epsilon);
    along *= scale * scale / count;
    for (var at = 0u; at < params.quads; at++) {
        gradients[first + at] = (gradients[first + at] * weights[at] - input[first + at] * along) * scale;
    }
}
