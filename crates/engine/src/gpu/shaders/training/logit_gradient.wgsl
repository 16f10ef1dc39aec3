// Turns one run of the vocabulary's logits into their gradients, in place. Each slot has a workgroup,
// in which each thread takes every 64th word.

struct Params {
    targets: u32,
    first_word: u32,
    words: u32,
    stride: u32,
    scale: f32,
}

struct Target {
    slot: u32,
    token: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> targets: array<Target>;
// From `reduce.wgsl`: each slot's 64 pairs of a highest logit and a sum of exponentials.
@group(0) @binding(2) var<storage, read> partial_sums: array<vec2f>;
@group(0) @binding(3) var<storage, read_write> logits: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
    let slot = group.x;
    var highest = -1e30;
    var total = 0.0;
    for (var at = 0u; at < 64u; at++) {
        let part = partial_sums[slot * 64u + at];
        let raised = max(highest, part.x);
        total = total * exp(max(highest - raised, -80.0)) + part.y * exp(max(part.x - raised, -80.0));
        highest = raised;
    }
    // Sequences that part at a row each have a target there.
    var weight = 0.0;
    for (var at = 0u; at < params.targets; at++) {
        weight += select(0.0, params.scale, targets[at].slot == slot);
    }
    let first = slot * params.stride;
    for (var word = thread; word < params.stride; word += 64u) {
        var gradient = 0.0;
        if word < params.words {
            gradient = exp(max(logits[first + word] - highest, -80.0)) / total * weight;
        }
        logits[first + word] = gradient;
    }
    for (var at = 0u; at < params.targets; at++) {
        let word = targets[at].token - params.first_word;
        if targets[at].slot == slot && word < params.words && word % 64u == thread {
            logits[first + word] -= params.scale;
        }
    }
}
