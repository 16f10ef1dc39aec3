// Attention with no mask, one query head a thread. A workgroup's threads read the same keys together.
// QUADS is the head size in fours, and a line with the mark is repeated for each of them.

struct Params {
    first_query: u32,
    end_query: u32,
    rows: u32,
    heads: u32,
    scale: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> queries: array<vec4f>;
// Each row's key heads, then its value heads.
@group(0) @binding(2) var<storage, read> kv: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> output: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if params.first_query + id.x >= params.end_query {
        return;
    }
    let first = ((params.first_query + id.x) * params.heads + id.y) * QUADS;
    var query: array<vec4f, QUADS>;
    var mixed: array<vec4f, QUADS>;
    EACH_QUAD query[QUAD] = queries[first + QUAD] * params.scale;
    var highest = -1e30;
    var total = 0.0;
    for (var row = 0u; row < params.rows; row++) {
        let key = (2u * row * params.heads + id.y) * QUADS;
        var products = vec4f();
        EACH_QUAD products += query[QUAD] * kv[key + QUAD];
        let score = dot(products, vec4f(1.0));
        let raised = max(highest, score);
        let fade = exp(max(highest - raised, -80.0));
        let weight = exp(max(score - raised, -80.0));
        let value = key + params.heads * QUADS;
        EACH_QUAD mixed[QUAD] = mixed[QUAD] * fade + kv[value + QUAD] * weight;
        total = total * fade + weight;
        highest = raised;
    }
    EACH_QUAD output[first + QUAD] = mixed[QUAD] / total;
}
