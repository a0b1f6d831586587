// Runs every patch through the trees and adds its leaves' votes to the Hough space.

@compute @workgroup_size(256)
fn clear(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let index = group_number(group) * 256u + lane;
    if index < job.work.w {
        hough_clear(index);
    }
    if index == 0u {
        atomicStore(&peaks.count, 0u);
    }
}

@compute @workgroup_size(64)
fn vote(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group) * 64u + lane;
    if number >= job.work[PATCH_WORK] {
        return;
    }
    let index = tile_of(PATCH_WORK, number);
    let tile = job.tiles[index];
    let centre = STRIDE * (corner(tile.patches) + unfold(number - tile.work_before[PATCH_WORK], tile.patches.w));
    let origin = cell_index(tile, centre - RADIUS);
    let width = u32(tile.cells.w);
    var evidence = 0;
    for (var tree = 0u; tree < TREES; tree++) {
        // A node is four words: its places or its test; its threshold and left child; its first vote; its votes and evidence.
        let root = model[ROOTS + tree];
        var node = root;
        loop {
            let places = model[node];
            let rest = model[node + 1u];
            let left = root + 4u * (rest >> 16u);
            if left == node {
                break;
            }
            node = left + select(0u, 4u, response(origin, width, places) >= low_half(rest));
        }
        let first = VOTES + model[node + 2u];
        let leaf = model[node + 3u];
        for (var next = first; next < first + (leaf & 0xffffu); next++) {
            let ballot = model[next];
            let offset = bitcast<vec2<i32>>(vec2(ballot << 24u, ballot << 16u)) >> vec2(24u);
            let at = (2 * centre + offset) >> vec2(2u);
            if contains(tile.hough, at) {
                hough_add(hough_index(index, ballot >> 24u, at), (ballot >> 16u) & 255u);
            }
        }
        evidence += high_half(leaf);
        if evidence < EXIT_BELOW {
            break;
        }
    }
}
