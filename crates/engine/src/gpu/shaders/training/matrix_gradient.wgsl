// Sums an outer product over the tokens. One value of the result a thread, with the wider side's
// columns along a workgroup.

struct Side {
    stride: u32,
    first_column: u32,
    columns: u32,
    // How far apart the results of two neighbouring columns lie.
    step: u32,
}

struct Params {
    wide: Side,
    narrow: Side,
    tokens: u32,
    first: u32,
    scale: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> wide: array<f32>;
@group(0) @binding(2) var<storage, read> narrow: array<f32>;
@group(0) @binding(3) var<storage, read_write> output: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= params.wide.columns {
        return;
    }
    var sum = 0.0;
    for (var token = 0u; token < params.tokens; token++) {
        sum += wide[token * params.wide.stride + params.wide.first_column + id.x]
            * narrow[token * params.narrow.stride + params.narrow.first_column + id.y];
    }
    output[params.first + id.x * params.wide.step + id.y * params.narrow.step] = sum * params.scale;
}
