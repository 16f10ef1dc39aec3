// Attention in tiles of 64 queries by 64 keys, with a running softmax. A workgroup's queries are the
// grouped heads of neighbouring tokens, so they share their keys. A thread has eight of the queries,
// in two fours. It scores eight of a tile's keys, and then mixes an eighth of every value.
//
// The queries can see only the rows from their first to their last, and the first one's ancestors.
// The tiles go down from the last row, and skip what lies between ancestors.
//
// QUADS is the head size in fours, and a marked line is repeated for each of a thread's own quads.
// Without IS_MASKED, every query sees every row. READS_CACHE says whether any row is in the KV cache.

struct Params {
    first_token: u32,
    end_token: u32,
    heads: u32,
    kv_heads: u32,
    window: u32,
    scale: f32,
    // How many heads a row of each buffer has, and where in a computed row the keys begin.
    query_stride: u32,
    key_stride: u32,
    first_key: u32,
    rows: u32,
}

const TILE = 64u;
const HIDDEN = -1e30;

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> nodes: array<Node>;
// In both, a row's key heads are followed by its value heads.
@group(0) @binding(2) var<storage, read> cells: array<vec4f>;
@group(0) @binding(3) var<storage, read> computed: array<vec4f>;
@group(0) @binding(4) var<storage, read> queries: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> output: array<vec4f>;

// For each thread, its four tiles of weights: early and late queries by near and far keys. It fills the
// workgroup's memory, so each thread's highest scores pass through it too.
var<workgroup> exchange: array<array<mat4x4f, 4>, 64>;

// Four of a thread's queries.
struct Queries {
    places: vec4u,
    outputs: vec4u,
    is_wanted: vec4<bool>,
    rows: vec4u,
    depths: vec4u,
}

// A thread past the end repeats the last query, since its neighbours need it at the barriers.
fn queries_from(first: u32, last: u32, kv_head: u32) -> Queries {
    let grouped = params.heads / params.kv_heads;
    let wanted = first + vec4(0u, 1u, 2u, 3u);
    let tokens = min(wanted, vec4(last)) / grouped;
    let heads = kv_head * grouped + wanted % grouped;
    var own = Queries((tokens * params.query_stride + heads) * QUADS, (tokens * params.heads + heads) * QUADS, wanted <= vec4(last), vec4u(), vec4u());
    if IS_MASKED {
        own.rows = vec4(nodes[tokens.x].computed_row, nodes[tokens.y].computed_row, nodes[tokens.z].computed_row, nodes[tokens.w].computed_row);
        own.depths = vec4(nodes[own.rows.x].depth, nodes[own.rows.y].depth, nodes[own.rows.z].depth, nodes[own.rows.w].depth);
    }
    return own;
}

// Where a row's key begins, marked if that is in the cache. A tile may reach below row 0.
fn key_place(row: i32, kv_head: u32) -> u32 {
    var source = u32(max(row, 0));
    if READS_CACHE {
        source = nodes[source].source;
        if source >= CACHED {
            return CACHED + ((source - CACHED) * 2u * params.kv_heads + kv_head) * QUADS;
        }
    }
    return (source * params.key_stride + params.first_key + kv_head) * QUADS;
}

// Of four rows, from this one down.
fn key_places(row: i32, kv_head: u32) -> vec4u {
    return vec4(key_place(row, kv_head), key_place(row - 1, kv_head), key_place(row - 2, kv_head), key_place(row - 3, kv_head));
}

fn stored(place: u32) -> vec4f {
    if READS_CACHE && place >= CACHED {
        return cells[place - CACHED];
    }
    return computed[place];
}

fn four_stored(places: vec4u) -> mat4x4f {
    return mat4x4f(stored(places.x), stored(places.y), stored(places.z), stored(places.w));
}

fn four_queries(places: vec4u) -> mat4x4f {
    return transpose(mat4x4f(queries[places.x], queries[places.y], queries[places.z], queries[places.w]));
}

fn masked_key(scores: vec4f, key: i32, own: Queries) -> vec4f {
    var is_seen = vec4(key >= 0);
    if IS_MASKED {
        let row = u32(max(key, 0));
        is_seen &= (vec4(row) <= own.rows) & (own.rows < vec4(nodes[row].end)) & (own.depths - nodes[row].depth < vec4(params.window));
    }
    return select(vec4(HIDDEN), scores * params.scale, is_seen);
}

// Scores and weights have a column for each key, from this one down.
fn masked(scores: mat4x4f, key: i32, own: Queries) -> mat4x4f {
    return mat4x4f(masked_key(scores[0], key, own), masked_key(scores[1], key - 1, own), masked_key(scores[2], key - 2, own), masked_key(scores[3], key - 3, own));
}

fn highest_of(scores: mat4x4f) -> vec4f {
    return max(max(scores[0], scores[1]), max(scores[2], scores[3]));
}

fn weight(scores: vec4f, highest: vec4f) -> vec4f {
    return select(exp(max(scores - highest, vec4(-80.0))), vec4f(), scores == vec4(HIDDEN));
}

fn weights(scores: mat4x4f, highest: vec4f) -> mat4x4f {
    return mat4x4f(weight(scores[0], highest), weight(scores[1], highest), weight(scores[2], highest), weight(scores[3], highest));
}

// Mixed values have a column for each query.
fn scaled_columns(mixed: mat4x4f, by: vec4f) -> mat4x4f {
    return mat4x4f(mixed[0] * by.x, mixed[1] * by.y, mixed[2] * by.z, mixed[3] * by.w);
}

fn store(own: Queries, quad: u32, mixed: mat4x4f) {
    if quad < QUADS {
        if own.is_wanted.x { output[own.outputs.x + quad] = mixed[0]; }
        if own.is_wanted.y { output[own.outputs.y + quad] = mixed[1]; }
        if own.is_wanted.z { output[own.outputs.z + quad] = mixed[2]; }
        if own.is_wanted.w { output[own.outputs.w + quad] = mixed[3]; }
    }
}

@compute @workgroup_size(8, 8)
fn main(@builtin(local_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u) {
    let grouped = params.heads / params.kv_heads;
    let first_query = params.first_token * grouped + group.x * TILE;
    let last_query = min(first_query + TILE, params.end_token * grouped) - 1u;
    let early = queries_from(first_query + id.y * 8u, last_query, group.y);
    let late = queries_from(first_query + id.y * 8u + 4u, last_query, group.y);
    // A thread with no query of its own runs no loop.
    let work = select(0u, 1u, early.is_wanted.x);
    var first_row = 0u;
    var top = params.rows - 1u;
    if IS_MASKED {
        first_row = nodes[first_query / grouped].computed_row;
        top = nodes[last_query / grouped].computed_row;
    }
    var ancestor = first_row;
    // Each has a column for the early queries, and one for the late.
    var highest = mat2x4f(vec4(HIDDEN), vec4(HIDDEN));
    var total = mat2x4f();
    var early_mixed: array<mat4x4f, OWN_QUADS>;
    var late_mixed: array<mat4x4f, OWN_QUADS>;
    let first_thread = id.y * 8u;
    let thread = first_thread + id.x;
    loop {
        let key = i32(top) - i32(id.x * 8u);
        let near_places = key_places(key, group.y);
        let far_places = key_places(key - 4, group.y);
        var scores = array<mat4x4f, 4>();
        for (var quad = 0u; quad < QUADS * work; quad++) {
            let near = four_stored(near_places + quad);
            let far = four_stored(far_places + quad);
            let first = four_queries(early.places + quad);
            let second = four_queries(late.places + quad);
            scores = array(scores[0] + first * near, scores[1] + second * near, scores[2] + first * far, scores[3] + second * far);
        }
        scores = array(masked(scores[0], key, early), masked(scores[1], key, late), masked(scores[2], key - 4, early), masked(scores[3], key - 4, late));
        workgroupBarrier();
        exchange[thread][0][0] = max(highest_of(scores[0]), highest_of(scores[2]));
        exchange[thread][0][1] = max(highest_of(scores[1]), highest_of(scores[3]));
        workgroupBarrier();
        let before = highest;
        for (var other = first_thread; other < first_thread + 8u * work; other++) {
            highest = mat2x4f(max(highest[0], exchange[other][0][0]), max(highest[1], exchange[other][0][1]));
        }
        workgroupBarrier();
        exchange[thread] = array(weights(scores[0], highest[0]), weights(scores[1], highest[1]), weights(scores[2], highest[0]), weights(scores[3], highest[1]));
        workgroupBarrier();

        let fade = mat2x4f(weight(before[0], highest[0]), weight(before[1], highest[1]));
        total = mat2x4f(total[0] * fade[0], total[1] * fade[1]);
        EACH_OWN early_mixed[OWN] = scaled_columns(early_mixed[OWN], fade[0]);
        EACH_OWN late_mixed[OWN] = scaled_columns(late_mixed[OWN], fade[1]);
        for (var four = 0u; four < min(16u, top / 4u + 1u) * work; four++) {
            let first = exchange[first_thread + four / 2u][four % 2u * 2u];
            let second = exchange[first_thread + four / 2u][four % 2u * 2u + 1u];
            total += mat2x4f(first * vec4(1.0), second * vec4(1.0));
            let places = key_places(i32(top) - i32(four * 4u), group.y) + params.kv_heads * QUADS;
            var values: mat4x4f;
            EACH_OWN values = four_stored(places + min(OWN * 8u + id.x, QUADS - 1u)); early_mixed[OWN] += values * transpose(first); late_mixed[OWN] += values * transpose(second);
        }

        if top < TILE {
            break;
        }
        top -= TILE;
        if top < first_row {
            while ancestor > top && nodes[ancestor].parent != ancestor {
                ancestor = nodes[ancestor].parent;
            }
            if ancestor > top {
                break;
            }
            top = ancestor;
        }
    }
    EACH_OWN store(early, OWN * 8u + id.x, scaled_columns(early_mixed[OWN], 1.0 / total[0]));
    EACH_OWN store(late, OWN * 8u + id.x, scaled_columns(late_mixed[OWN], 1.0 / total[1]));
}
