// Every level's cells, straight from the octaves. `features/channels.rs` explains the arithmetic.
// A workgroup sums 16×16 cells, a lane each, and finishes those whose halo it holds.

@group(0) @binding(3) var<storage, read_write> cells: array<vec4<u32>>;

const FINISHED = 16 - 2 * HALO;
const PIXELS = 34;

var<workgroup> pixels: array<i32, PIXELS * PIXELS>;
// Each channel's sum over a cell's four pixels, two channels to a word: the even ones, then the odd ones.
var<workgroup> even: array<vec4<u32>, 256>;
var<workgroup> odd: array<vec4<u32>, 256>;

fn blend(a: vec3<u32>, b: vec3<u32>, share: u32) -> vec3<u32> {
    return (a * (256u - share) + b * share + 128u) >> vec3(8u);
}

fn resample(octave: u32, step: i32, at: vec2<i32>) -> vec3<u32> {
    let last = vec2<i32>(job.octaves[octave].xy - 1u) * 256;
    let position = vec2<u32>(clamp(((2 * at + 1) * step - 256) >> vec2(1u), vec2(0), last));
    let near = position >> vec2(8u);
    let share = position & vec2(255u);
    let left = blend(octave_pixel(octave, near), octave_pixel(octave, near + vec2(0u, 1u)), share.y);
    let right = blend(octave_pixel(octave, near + vec2(1u, 0u)), octave_pixel(octave, near + 1u), share.y);
    return blend(left, right, share.x);
}

fn sum_cell(lane: u32, chroma: vec2<u32>) {
    // Sums of |gradient · direction|, for the even directions and for the odd ones between them.
    var a = vec4(0);
    var b = vec4(0);
    var gradient = vec2(0);
    var luma = 0;
    for (var index = 0u; index < 4u; index++) {
        let at = i32(2u * (lane / 16u) + (index >> 1u) + 1u) * PIXELS + i32(2u * (lane % 16u) + (index & 1u) + 1u);
        let g = vec2(pixels[at + 1] - pixels[at - 1], pixels[at + PIXELS] - pixels[at - PIXELS]);
        a += abs(vec4(1, 1, 0, -1) * g.x + vec4(0, 1, 1, 1) * g.y);
        b += abs(vec4(2, 1, -1, -2) * g.x + vec4(1, 2, 2, 1) * g.y);
        gradient += g;
        luma += pixels[at];
    }
    let even_bins = ((b + b.wxyz - a * vec4(4, 3, 4, 3)) * vec4(2, 3, 2, 3)) >> vec4(2u);
    let odd_bins = a + a.yzwx - b;
    let forward = (a.xz + gradient) >> vec2(1u);
    let backward = (a.xz - gradient) >> vec2(1u);
    let magnitude = dot(even_bins + odd_bins, vec4(1));
    let colour = 4 * vec2<i32>(chroma);
    even[lane] = vec4<u32>(vec4(luma, forward.x, even_bins.xz) | (vec4(colour.y, forward.y, even_bins.yw) << vec4(16u)));
    odd[lane] = vec4<u32>(vec4(colour.x, backward.x, odd_bins.xz) | (vec4(magnitude, backward.y, odd_bins.yw) << vec4(16u)));
}

fn compress(sums: vec4<u32>, gain: u32) -> vec4<u32> {
    let x = (sums * gain) >> vec4(16u);
    let lines = min(min(2u * x, x / 2u + 32u), min(x / 4u + 64u, x / 8u + 128u));
    return min(lines, vec4(255u));
}

fn finish_cell(lane: i32) -> vec4<u32> {
    var around = QUIET;
    for (var y = -HALO; y <= HALO; y++) {
        for (var x = -HALO; x <= HALO; x++) {
            around += odd[lane + 16 * y + x].x >> 16u;
        }
    }
    var evens = vec4(0u);
    var odds = vec4(0u);
    for (var y = -1; y <= 1; y++) {
        for (var x = -1; x <= 1; x++) {
            let weight = u32((2 - abs(x)) * (2 - abs(y)));
            evens += weight * even[lane + 16 * y + x];
            odds += weight * odd[lane + 16 * y + x];
        }
    }
    let gain = GAIN / 4u / around * 4u;
    // The first, second, third and fourth byte of each of the cell's words. Y, U and V are not normalised.
    let first = vec4((evens.x & 0xffffu) >> 6u, compress(evens & vec4(0xffffu), gain).yzw);
    let second = vec4((odds.x & 0xffffu) >> 6u, compress(odds & vec4(0xffffu), gain).yzw);
    let third = vec4(evens.x >> 22u, compress(evens >> vec4(16u), gain).yzw);
    let fourth = compress(odds >> vec4(16u), gain);
    return first | (second << vec4(8u)) | (third << vec4(16u)) | (fourth << vec4(24u));
}

@compute @workgroup_size(256)
fn channels(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group);
    if number >= job.work[CHANNEL_WORK] {
        return;
    }
    let tile = job.tiles[tile_of(CHANNEL_WORK, number)];
    let across = (tile.cells.w + FINISHED - 1) / FINISHED;
    let origin = corner(tile.cells) + FINISHED * unfold(number - tile.work_before[CHANNEL_WORK], across) - HALO;
    for (var index = lane; index < u32(PIXELS * PIXELS); index += 256u) {
        pixels[index] = i32(resample(tile.octave, tile.step, 2 * origin - 1 + unfold(index, PIXELS)).x);
    }
    workgroupBarrier();
    let place = unfold(lane, 16);
    let at = origin + place;
    sum_cell(lane, resample(tile.octave + 1u, tile.step, at).yz);
    workgroupBarrier();
    if contains(Area(HALO, HALO, FINISHED, FINISHED), place) && contains(tile.cells, at) {
        var cell = vec4(0u);
        if contains(Area(0, 0, tile.size.x, tile.size.y), at) {
            cell = finish_cell(i32(lane));
        }
        cells[tile.first_cell + index_in(tile.cells, at)] = cell;
    }
}
