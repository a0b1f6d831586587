// Local maxima of the smoothed Hough planes. A workgroup takes one block of one plane, and keeps its best few.

// The block with two cells around it, then smoothed with one, then only its peaks.
var<workgroup> raw: array<u32, 144>;
var<workgroup> smoothed: array<u32, 100>;
var<workgroup> found: array<u32, 64>;

@compute @workgroup_size(64)
fn find_peaks(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group);
    if number >= job.work[BLOCK_WORK] {
        return;
    }
    let tile = tile_of(BLOCK_WORK, number);
    let blocks = job.tiles[tile].blocks;
    let in_tile = number - job.tiles[tile].work_before[BLOCK_WORK];
    let plane = in_tile % PLANES;
    let origin = 8 * (corner(blocks) + unfold(in_tile / PLANES, blocks.w));
    for (var index = lane; index < 144u; index += 64u) {
        raw[index] = votes_at(tile, plane, origin - 2 + unfold(index, 12));
    }
    workgroupBarrier();
    for (var index = lane; index < 100u; index += 64u) {
        let place = unfold(index, 10);
        var sum = 0u;
        for (var y = 0; y < 3; y++) {
            let row = 12 * (place.y + y) + place.x;
            sum += (raw[row] + 2u * raw[row + 1] + raw[row + 2]) << u32(y & 1);
        }
        smoothed[index] = select(0u, sum, contains(job.tiles[tile].hough, origin - 1 + place));
    }
    workgroupBarrier();
    let place = unfold(lane, 8);
    let own = 10 * place.y + place.x + 11;
    let votes = smoothed[own];
    // Ties go to the earlier cell.
    let before = max(max(smoothed[own - 11], smoothed[own - 10]), max(smoothed[own - 9], smoothed[own - 1]));
    let after = max(max(smoothed[own + 11], smoothed[own + 10]), max(smoothed[own + 9], smoothed[own + 1]));
    let is_peak = votes >= model[FLOORS + plane] && votes > before && votes >= after;
    found[lane] = select(0u, votes, is_peak);
    workgroupBarrier();
    if !is_peak {
        return;
    }
    var rank = 0u;
    for (var other = 0u; other < 64u; other++) {
        rank += u32(found[other] > votes || (found[other] == votes && other < lane));
    }
    if rank < PEAKS_A_BLOCK {
        let slot = atomicAdd(&peaks.count, 1u);
        if slot < arrayLength(&peaks.list) {
            peaks.list[slot] = Hypothesis(vec4(0), origin + place, tile, plane, votes, 0, 0u, 0u);
        }
    }
}
