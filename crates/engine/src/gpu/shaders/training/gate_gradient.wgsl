// The gradients of the gate and up projections. One quad of each a thread.

struct Params {
    activation: vec2f,
    quads: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> paired: array<vec4f>;
@group(0) @binding(2) var<storage, read> gradients: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> output: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= params.quads {
        return;
    }
    let at = 2u * id.y * params.quads + id.x;
    let gradient = gradients[id.y * params.quads + id.x];
    // WGSL leaves an overflow undefined, so the cube and the exponent are capped.
    let gate = clamp(paired[at], vec4f(-100.0), vec4f(100.0));
    let curve = params.activation.y * gate * gate;
    let sigmoid = 1.0 / (1.0 + exp(min(-gate * (params.activation.x + curve), vec4f(80.0))));
    let slope = sigmoid + sigmoid * (1.0 - sigmoid) * gate * (params.activation.x + 3.0 * curve);
    output[at] = gradient * paired[at + params.quads] * slope;
    output[at + params.quads] = gradient * paired[at] * sigmoid;
}
