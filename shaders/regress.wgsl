// The first head moves a proposal's edges onto its object.

var<workgroup> moves: array<vec4<i32>, 64>;

@compute @workgroup_size(64)
fn regress(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group);
    if number >= broadcast(lane, peak_count()) {
        return;
    }
    let hypothesis = peaks.list[number];
    describe(hypothesis, lane);
    var sum = vec4(0);
    for (var tree = lane; tree < REGRESS_TREES; tree += 64u) {
        let at = REGRESS_VALUES + 2u * leaf_of(REGRESS_SPLITS, tree);
        sum += vec4(low_half(model[at]), high_half(model[at]), low_half(model[at + 1u]), high_half(model[at + 1u]));
    }
    moves[lane] = sum;
    workgroupBarrier();
    if lane == 0u {
        for (var other = 1u; other < 64u; other++) {
            sum += moves[other];
        }
        let edges = hypothesis.edges;
        let step = (clamp(sum, vec4(-ONE / 2), vec4(ONE / 2)) * (edges.zw - edges.xy).xyxy) >> vec4(12u);
        peaks.list[number].edges = clip(edges + step, job.tiles[hypothesis.tile].extent);
    }
}
