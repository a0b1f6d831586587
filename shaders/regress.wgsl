// The first head moves a proposal's edges onto its object.

@compute @workgroup_size(64)
fn regress(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group);
    if number >= broadcast(lane, peak_count()) {
        return;
    }
    let hypothesis = peaks.list[number];
    clear_sums(lane);
    describe(hypothesis, lane);
    add_head(Head(REGRESS_SPLITS, REGRESS_VALUES, REGRESS_TREES, 1u), 0u, lane);
    if lane == 0u {
        let moves = vec4(atomicLoad(&sums[0]), atomicLoad(&sums[1]), atomicLoad(&sums[2]), atomicLoad(&sums[3]));
        let edges = hypothesis.edges;
        let step = (clamp(moves, vec4(-ONE / 2), vec4(ONE / 2)) * (edges.zw - edges.xy).xyxy) >> vec4(12u);
        peaks.list[number].edges = clip(edges + step, job.tiles[hypothesis.tile].extent);
    }
}
