// The skeleton of a tiled product: each thread multiplies 8 rows of weights by 8 tokens, and sums in f32.
// A variant says where the operands come from. It defines `main`, and:
//   prepare(step): gets ready for the four quads from `step` on
//   weight_tile(side, quad): that half's four rows
//   input_tile(offset, quad): four of the thread's tokens

fn stored_input(token: u32, quad: u32) -> mat4x4f {
    let at = token * params.quads + quad;
    return mat4x4f(input[at], input[at + params.quads], input[at + 2u * params.quads], input[at + 3u * params.quads]);
}

fn store_tile(token: u32, four: u32, first: mat4x4f, second: mat4x4f) {
    store(token, four, first[0], second[0]);
    store(token + 1u, four, first[1], second[1]);
    store(token + 2u, four, first[2], second[2]);
    store(token + 3u, four, first[3], second[3]);
}

// An out-of-range thread may still have to load data for its neighbours. Its reads are safe, and
// its results are never stored.
fn multiply(four: u32, token: u32) {
    var first_early = mat4x4f();
    var first_late = mat4x4f();
    var second_early = mat4x4f();
    var second_late = mat4x4f();
    for (var step = 0u; step < params.quads; step += 4u) {
        prepare(step);
        for (var quad = 0u; quad < 4u; quad++) {
            let first = weight_tile(0u, step + quad);
            let second = weight_tile(1u, step + quad);
            let early = input_tile(0u, step + quad);
            let late = input_tile(4u, step + quad);
            first_early += first * early;
            first_late += first * late;
            second_early += second * early;
            second_late += second * late;
        }
    }
    if is_wanted(four, token) {
        store_tile(token, four, first_early, second_early);
        store_tile(token + 4u, four, first_late, second_late);
    }
}
