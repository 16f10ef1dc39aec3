// Gives each row its gathered row, or zeros. One quad a thread.

struct Params {
    quads: u32,
}

const UNSCORED = 0xffffffffu;

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> slots: array<u32>;
@group(0) @binding(2) var<storage, read> input: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> output: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= params.quads {
        return;
    }
    var values = vec4f();
    if slots[id.y] != UNSCORED {
        values = input[slots[id.y] * params.quads + id.x];
    }
    output[id.y * params.quads + id.x] = values;
}
