// Adds the input's rows to some of the output's columns. One quad a thread.

struct Params {
    quads: u32,
    input_stride: u32,
    output_stride: u32,
    input_offset: u32,
    output_offset: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> input: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> output: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < params.quads {
        output[id.y * params.output_stride + params.output_offset + id.x] += input[id.y * params.input_stride + params.input_offset + id.x];
    }
}
