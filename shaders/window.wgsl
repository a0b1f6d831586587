// The window of cells that the heads read. A workgroup of 64 lanes holds one hypothesis's.

@group(0) @binding(3) var<storage> cells: array<vec4<u32>>;

var<workgroup> window: array<vec4<u32>, WINDOW_CELLS>;
var<workgroup> shared_word: u32;

// The first lane's `value`, in every lane.
fn broadcast(lane: u32, value: u32) -> u32 {
    if lane == 0u {
        shared_word = value;
    }
    return workgroupUniformLoad(&shared_word);
}

// The rounded mean of four cells, with weights that add up to 256.
fn mix_cells(a: vec4<u32>, b: vec4<u32>, c: vec4<u32>, d: vec4<u32>, weights: vec4<u32>) -> vec4<u32> {
    let mask = vec4(EVEN_BYTES);
    var mixed = vec4(0u);
    for (var shift = vec4(0u); shift.x < 16u; shift += 8u) {
        let sum = ((a >> shift) & mask) * weights.x + ((b >> shift) & mask) * weights.y
            + ((c >> shift) & mask) * weights.z + ((d >> shift) & mask) * weights.w;
        mixed |= (((sum + 0x00800080u) >> vec4(8u)) & mask) << shift;
    }
    return mixed;
}

fn sample(tile: u32, edges: vec4<i32>, angle: u32, place: vec2<i32>, nearest: bool) -> vec4<u32> {
    let area = job.tiles[tile].cells;
    var spread = ((2 * place - 15) * (edges.zw - edges.xy) * CONTEXT) >> vec2(9u);
    if ORIENTED == 1u {
        spread = rotated(spread, angle);
    }
    var position = ((edges.xy + edges.zw + spread) >> vec2(2u)) - 8;
    if nearest {
        position = (position + 8) & vec2(-16);
    }
    let cell = (position >> vec2(4u)) - corner(area);
    let last = vec2(area.w, area.h) - 1;
    let sides = vec4<u32>(clamp(vec4(cell, cell + 1), vec4(0), vec4(last, last)));
    let rows = job.tiles[tile].first_cell + sides.yw * u32(area.w) * BANKS;
    let share = vec2<u32>(position & vec2(15));
    let weights = vec2(16u - share.x, share.x).xyxy * vec2(16u - share.y, share.y).xxyy;
    let mixed = mix_cells(cells[rows.x + sides.x], cells[rows.x + sides.z], cells[rows.y + sides.x], cells[rows.y + sides.z], weights);
    if ORIENTED == 1u && BANKS == 1u {
        return turn_channels(mixed, angle);
    }
    return mixed;
}

// Halves the grid that starts at cell `finer` into the one after it.
fn pool(finer: u32, side: u32, lane: u32) {
    if lane < side * side / 4u {
        let at = finer + 2u * (lane / (side / 2u) * side + lane % (side / 2u));
        let mean = mix_cells(window[at], window[at + 1u], window[at + side], window[at + side + 1u], vec4(64u));
        window[finer + side * side + lane] = mean;
    }
    workgroupBarrier();
}

// With `nearest`, each sample is its nearest cell.
fn describe(hypothesis: Hypothesis, nearest: bool, lane: u32) {
    for (var index = lane; index < 256u; index += 64u) {
        window[index] = sample(hypothesis.tile, hypothesis.edges, hypothesis.angle, unfold(index, 16), nearest);
    }
    if lane == 0u {
        let size = vec2<u32>(hypothesis.edges.zw - hypothesis.edges.xy);
        let octave = firstLeadingBit(hypothesis.votes | 8u);
        let log_votes = 8u * octave + ((hypothesis.votes >> (octave - 3u)) & 7u);
        let shape = ((255u * size.x / (size.x + size.y)) << 8u) | (min((size.x + size.y) >> 4u, 255u) << 16u);
        window[FACTS] = vec4(log_votes | shape | (hypothesis.plane << 24u), 0u, 0u, 0u);
        window[ZERO] = vec4(0u);
    }
    workgroupBarrier();
    pool(0u, 16u, lane);
    pool(256u, 8u, lane);
}
