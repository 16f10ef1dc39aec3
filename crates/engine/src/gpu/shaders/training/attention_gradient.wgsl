// It runs twice. First each query's thread notes two statistics: the log of its softmax's sum, and the
// weighted mean of its weights' gradients. Then each head's thread sums its own gradient, a query
// over its ancestors, and a key or a value over its descendants. So no two threads write one place.
// Training caches nothing, so every row is computed.
// QUADS is the head size in fours, and a line marked with EACH_QUAD is repeated for each of them.

struct Params {
    first_token: u32,
    end_token: u32,
    heads: u32,
    kv_heads: u32,
    window: u32,
    scale: f32,
    statistics_width: u32,
    notes_statistics: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> nodes: array<Node>;
@group(0) @binding(2) var<storage, read> heads: array<vec4f>;
@group(0) @binding(3) var<storage, read> gradients: array<vec4f>;
@group(0) @binding(4) var<storage, read> statistics: array<f32>;
@group(0) @binding(5) var<storage, read_write> output: array<f32>;

fn head_at(row: u32, head: u32) -> u32 {
    return (row * (params.heads + 2u * params.kv_heads) + head) * QUADS;
}

fn key_head(query_head: u32) -> u32 {
    return params.heads + query_head / (params.heads / params.kv_heads);
}

// A query's score for a row, and the gradient of its weight for that row.
fn pair(row: u32, head: u32, seen: u32) -> vec2f {
    let query = head_at(row, head);
    let key = head_at(seen, key_head(head));
    let value = key + params.kv_heads * QUADS;
    let gradient = (row * params.heads + head) * QUADS;
    var scores = vec4f();
    var slopes = vec4f();
    EACH_QUAD scores += heads[query + QUAD] * heads[key + QUAD];
    EACH_QUAD slopes += gradients[gradient + QUAD] * heads[value + QUAD];
    return vec2f(dot(scores, vec4f(params.scale)), dot(slopes, vec4f(1.0)));
}

// A query's weight for a row, and the gradient of its unscaled score.
fn weighted(row: u32, head: u32, seen: u32) -> vec2f {
    let at = row * params.statistics_width + 2u * head;
    let found = pair(row, head, seen);
    let weight = exp(max(found.x - statistics[at], -80.0));
    return vec2f(weight, weight * (found.y - statistics[at + 1u]) * params.scale);
}

fn note_statistics(row: u32, head: u32, count: u32) {
    var highest = -1e30;
    var sums = vec2f();
    var seen = row;
    for (var step = 0u; step < count; step++) {
        let found = pair(row, head, seen);
        let raised = max(highest, found.x);
        sums = sums * exp(max(highest - raised, -80.0)) + vec2f(1.0, found.y) * exp(max(found.x - raised, -80.0));
        highest = raised;
        seen = nodes[seen].parent;
    }
    let at = row * params.statistics_width + 2u * head;
    output[at] = highest + log(sums.x);
    output[at + 1u] = sums.y / sums.x;
}

fn store(quad: u32, values: vec4f) {
    output[4u * quad] = values.x;
    output[4u * quad + 1u] = values.y;
    output[4u * quad + 2u] = values.z;
    output[4u * quad + 3u] = values.w;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let row = params.first_token + id.x;
    if row >= params.end_token {
        return;
    }
    let count = min(nodes[row].depth + 1u, params.window);
    if params.notes_statistics != 0u {
        note_statistics(row, id.y, count);
        return;
    }
    var sum: array<vec4f, QUADS>;
    if id.y < params.heads {
        var seen = row;
        for (var step = 0u; step < count; step++) {
            let of_score = weighted(row, id.y, seen).y;
            let key = head_at(seen, key_head(id.y));
            EACH_QUAD sum[QUAD] += heads[key + QUAD] * of_score;
            seen = nodes[seen].parent;
        }
    } else {
        let group = params.heads / params.kv_heads;
        let first_head = (id.y - params.heads) % params.kv_heads * group;
        for (var at = 0u; at < (nodes[row].end - row) * group; at++) {
            let below = row + at / group;
            let head = first_head + at % group;
            if nodes[below].depth - nodes[row].depth >= params.window {
                continue;
            }
            let factors = weighted(below, head, row);
            if id.y < params.heads + params.kv_heads {
                let query = head_at(below, head);
                EACH_QUAD sum[QUAD] += heads[query + QUAD] * factors.y;
            } else {
                let gradient = (below * params.heads + head) * QUADS;
                EACH_QUAD sum[QUAD] += gradients[gradient + QUAD] * factors.x;
            }
        }
    }
    let own = head_at(row, id.y);
    EACH_QUAD store(own + QUAD, sum[QUAD]);
}
