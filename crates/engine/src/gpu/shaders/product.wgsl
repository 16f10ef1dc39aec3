// What every product shares. A thread's rows are four from the first half and four from the second,
// so that it has the matching rows of the gate and up projections.

struct Params {
    activation: vec2f,
    scale: f32,
    combine: u32,
    first_token: u32,
    end_token: u32,
    first_four: u32,
    half_fours: u32,
    quads: u32,
    row_words: u32,
    output_quads: u32,
    output_offset: u32,
}

const ADD = 1u;
const GATE = 2u;
const PAIR = 3u;

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(2) var<storage, read> input: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> output: array<vec4f>;

fn rows_of(side: u32, four: u32) -> u32 {
    return rows_at(params.first_four + side * params.half_fours + four);
}

fn store(token: u32, four: u32, first: vec4f, second: vec4f) {
    let at = token * params.output_quads + params.output_offset + four;
    let other = at + params.half_fours;
    if params.combine == PAIR {
        output[at] = gated(first, second);
    } else if params.combine == ADD {
        output[at] += first * params.scale;
        output[other] += second * params.scale;
    } else if params.combine == GATE {
        output[at] = gated(output[at], first);
        output[other] = gated(output[other], second);
    } else {
        output[at] = first * params.scale;
        output[other] = second * params.scale;
    }
}

fn is_wanted(four: u32, token: u32) -> bool {
    return four < params.half_fours && token < params.end_token;
}
