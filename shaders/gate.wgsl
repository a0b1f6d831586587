// The gate takes a rough look at a bare peak. Most are plainly no object, and go no further.

fn passes_gate(peak: Hypothesis, lane: u32) -> bool {
    if GATE_TREES == 0u {
        return true;
    }
    clear_sums(lane);
    describe(with_box(peak, vec3(16 * peak.peak + 8, 0)), ORIENTED == 0u, lane);
    add_head(Head(GATE_SPLITS, GATE_VALUES, GATE_TREES, 1u), 0u, lane);
    return broadcast(lane, u32(atomicLoad(&sums[0]) >= GATE_LEAST)) == 1u;
}
