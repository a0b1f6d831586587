// Moves a peak to the mode of the votes around it, in x, y and scale, and gives it its plane's box.
// A workgroup takes one peak, with a lane for each Hough cell that the kernel covers on three levels.

// Added to an offset so that sums stay unsigned. Offsets are in 1/16 of a cell or level.
const BIAS = 48;
const KERNEL_SIDE = 2 * KERNEL_RADIUS + 1;
const KERNEL_CELLS = u32(KERNEL_SIDE * KERNEL_SIDE);

// For each step: the weighted offsets in x, y and scale, then the weight.
var<workgroup> sums: array<atomic<u32>, 4u * SHIFT_STEPS>;
var<workgroup> count: u32;

fn term(peak: Hypothesis, at: vec3<i32>, lane: u32) -> vec4<u32> {
    let near = peak.tile + lane / KERNEL_CELLS - 1u;
    if near >= job.tile_count {
        return vec4(0u);
    }
    let octaves = vec2(job.tiles[peak.tile].octave, job.tiles[near].octave);
    let steps = vec2<u32>(vec2(job.tiles[peak.tile].step, job.tiles[near].step));
    let pitches = steps << (octaves - min(octaves.x, octaves.y));
    let there = vec2<i32>(vec2<u32>(at.xy) * pitches.x / pitches.y);
    let cell = (there >> vec2(4u)) - KERNEL_RADIUS + unfold(lane % KERNEL_CELLS, KERNEL_SIDE);
    let offset = vec3(16 * cell + 8 - there, 16 * (i32(lane / KERNEL_CELLS) - 1) - at.z);
    let kernel = u32(max(BANDWIDTH_SQUARED - dot(offset * offset, vec3(1, 1, 2)), 0)) >> 4u;
    // Votes are scaled to the peak's and capped at 12 bits, so that no sum can overflow.
    let damping = max(firstLeadingBit(peak.votes), 11u) - 11u;
    let weight = kernel * min(votes_at(near, peak.plane, cell) >> damping, 4095u);
    return weight * vec4(vec3<u32>(offset + BIAS), 1u);
}

@compute @workgroup_size(3u * KERNEL_CELLS)
fn mean_shift(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group);
    if lane == 0u {
        count = peak_count();
    }
    if lane < 4u * SHIFT_STEPS {
        atomicStore(&sums[lane], 0u);
    }
    if number >= workgroupUniformLoad(&count) {
        return;
    }
    let peak = peaks.list[number];
    let start = 16 * peak.peak + 8;
    var at = vec3(start, 0);
    for (var first = 0u; first < 4u * SHIFT_STEPS; first += 4u) {
        let own = term(peak, at, lane);
        if own.w > 0u {
            for (var index = 0u; index < 4u; index++) {
                atomicAdd(&sums[first + index], own[index]);
            }
        }
        workgroupBarrier();
        let offsets = vec3(atomicLoad(&sums[first]), atomicLoad(&sums[first + 1u]), atomicLoad(&sums[first + 2u]));
        let weight = atomicLoad(&sums[first + 3u]);
        let step = select(vec3<i32>((offsets + weight / 2u) / max(weight, 1u)) - BIAS, vec3(0), weight == 0u);
        at = clamp(at + step, vec3(max(start - TRAVEL, vec2(0)), -16), vec3(start + TRAVEL, 16));
    }
    if lane == 0u {
        peaks.list[number] = with_box(peak, at);
    }
}
