// The product for a few tokens, whose time goes on reading weights. A workgroup takes one token and 64
// rows. Eight threads share each eight rows, and each of them sums every eighth stretch of 16 weights.

var<workgroup> partial_sums: array<mat2x4f, 64>;

@compute @workgroup_size(8, 8)
fn main(@builtin(local_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u) {
    let four = group.x * 8u + id.x;
    let token = params.first_token + group.y;
    let rows = vec2u(rows_of(0u, four), rows_of(1u, four));
    var sums = mat2x4f();
    for (var step = id.y * 4u; step < params.quads; step += 32u) {
        var unscaled = mat2x4f();
        var total = 0.0;
        for (var quad = step; quad < step + 4u; quad++) {
            let values = input[token * params.quads + quad];
            unscaled += mat2x4f(levels(rows.x, quad) * values, levels(rows.y, quad) * values);
            total += dot(values, vec4(1.0));
        }
        let first = scaling(rows.x, step);
        let second = scaling(rows.y, step);
        sums += mat2x4f(unscaled[0] * first.scale - total * first.minimum, unscaled[1] * second.scale - total * second.minimum);
    }
    partial_sums[id.y * 8u + id.x] = sums;
    workgroupBarrier();
    if id.y == 0u && is_wanted(four, token) {
        for (var other = 1u; other < 8u; other++) {
            sums += partial_sums[other * 8u + id.x];
        }
        store(token, four, sums[0], sums[1]);
    }
}
