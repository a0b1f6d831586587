// The second head decides whether a box holds an object. Those that pass go to the host with their windows.

var<workgroup> verdict: atomic<i32>;

@compute @workgroup_size(64)
fn verify(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group);
    if lane == 0u {
        atomicStore(&verdict, 0);
        if number == 0u {
            results.peaks = atomicLoad(&peaks.count);
            results.stamp = job.stamp;
        }
    }
    if number >= job.peak_count || job.first_peak + number >= broadcast(lane, peak_count()) {
        return;
    }
    var hypothesis = peaks.list[job.first_peak + number];
    describe(hypothesis, lane);
    for (var block = 0u; block < VERIFY_BLOCKS; block++) {
        let leaf = leaf_of(VERIFY_SPLITS, 64u * block + lane);
        let two = model[VERIFY_VALUES + leaf / 2u];
        atomicAdd(&verdict, select(low_half(two), high_half(two), (leaf & 1u) == 1u));
        workgroupBarrier();
        hypothesis.verdict = bitcast<i32>(broadcast(lane, bitcast<u32>(atomicLoad(&verdict))));
        if hypothesis.verdict < bitcast<i32>(model[KEEP_ABOVE + block]) {
            return;
        }
    }
    var own = 0u;
    if lane == 0u {
        own = atomicAdd(&results.count, 1u);
    }
    let slot = broadcast(lane, own);
    if slot < arrayLength(&results.list) {
        if lane == 0u {
            results.list[slot].hypothesis = hypothesis;
        }
        for (var cell = lane; cell < WINDOW_CELLS; cell += 64u) {
            results.list[slot].window[cell] = window[cell];
        }
    }
}
