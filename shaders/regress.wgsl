// The first head moves a proposal's edges onto its object.

@compute @workgroup_size(64)
fn regress(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group);
    if number >= broadcast(lane, peak_count()) {
        return;
    }
    let hypothesis = peaks.list[number];
    if !passes_gate(hypothesis, lane) {
        if lane == 0u {
            peaks.list[number].logit = STOPPED;
        }
        return;
    }
    clear_sums(lane);
    describe(hypothesis, false, lane);
    add_head(Head(REGRESS_SPLITS, REGRESS_VALUES, REGRESS_TREES, MOVE_QUADS), 0u, lane);
    if lane == 0u {
        let moves = vec4(atomicLoad(&sums[0]), atomicLoad(&sums[1]), atomicLoad(&sums[2]), atomicLoad(&sums[3]));
        let edges = hypothesis.edges;
        let size = edges.zw - edges.xy;
        let step = (clamp(moves, vec4(-ONE / 2), vec4(ONE / 2)) * size.xyxy) >> vec4(12u);
        let extent = job.tiles[hypothesis.tile].extent;
        if ORIENTED == 1u {
            // The edges move along the box's own axes, and it then turns about its new centre.
            let centre = edges.xy + edges.zw + rotated(step.xy + step.zw, hypothesis.angle);
            peaks.list[number].edges = place_box(centre, size + step.zw - step.xy, extent);
            let scale = 1024 * min(size.x, size.y) / (size.x + size.y);
            let turn = (clamp(atomicLoad(&sums[4]), -ONE, ONE) * scale * RADIAN + (1 << 19u)) >> 20u;
            peaks.list[number].angle = (hypothesis.angle + bitcast<u32>(turn)) % TURN;
        } else {
            peaks.list[number].edges = clip(edges + step, extent);
        }
    }
}
