// The second head decides whether a box holds an object. The last two then read the window of each box that passes,
// and their sums go to the host.

var<workgroup> running_sum: atomic<i32>;

@compute @workgroup_size(64)
fn verify(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group);
    if lane == 0u {
        atomicStore(&running_sum, 0);
        if number == 0u {
            results.peaks = atomicLoad(&peaks.count);
            results.stamp = job.stamp;
        }
    }
    let is_listed = number < job.peak_count && job.first_peak + number < peak_count();
    if broadcast(lane, u32(is_listed && peaks.list[job.first_peak + number].logit != STOPPED)) == 0u {
        return;
    }
    var hypothesis = peaks.list[job.first_peak + number];
    clear_sums(lane);
    describe(hypothesis, false, lane);
    // Barriers follow branches on this, so it is kept apart from `hypothesis`, which a compiler cannot prove uniform.
    var logit = 0;
    for (var block = 0u; block < VERIFY_BLOCKS; block++) {
        let leaf = leaf_of(VERIFY_SPLITS, 64u * block + lane);
        let two = model[VERIFY_VALUES + leaf / 2u];
        atomicAdd(&running_sum, select(low_half(two), high_half(two), (leaf & 1u) == 1u));
        workgroupBarrier();
        logit = bitcast<i32>(broadcast(lane, bitcast<u32>(atomicLoad(&running_sum))));
        if logit < bitcast<i32>(model[KEEP_ABOVE + block]) {
            return;
        }
    }
    hypothesis.logit = logit;

    let likely = logit > UNLIKELY;
    add_head(Head(REFINE_SPLITS, REFINE_VALUES, select(UNLIKELY_REFINE_TREES, REFINE_TREES, likely), MOVE_QUADS), 0u, lane);
    add_head(Head(NAME_SPLITS, NAME_VALUES, select(UNLIKELY_NAME_TREES, NAME_TREES, likely), NAME_QUADS), 4u * MOVE_QUADS, lane);

    var own = 0u;
    if lane == 0u {
        own = atomicAdd(&results.count, 1u);
    }
    let slot = broadcast(lane, own);
    if slot < arrayLength(&results.list) {
        if lane == 0u {
            results.list[slot].hypothesis = hypothesis;
        }
        for (var index = lane; index < SUM_COUNT; index += 64u) {
            results.list[slot].sums[index] = atomicLoad(&sums[index]);
        }
    }
}
