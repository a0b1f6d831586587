// Every level's cells, straight from the octaves. A set of channels adds `sum_cell` and `finish_cell`.
// A workgroup sums 16×16 cells, a lane each, and finishes those whose halo it holds.

@group(0) @binding(2) var octaves: texture_2d_array<u32>;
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

fn octave_pixel(index: u32) -> vec3<u32> {
    let place = page_place(index);
    return first_bytes(textureLoad(octaves, place.xy, place.z, 0).x);
}

// Y, U and V at a pixel of a level. `octave` is as in `job.octaves`. Past its last row or column, it repeats.
fn resample(octave: vec4<u32>, step: i32, at: vec2<i32>) -> vec3<u32> {
    let last = octave.xy - 1u;
    let position = vec2<u32>(clamp(((2 * at + 1) * step - 256) >> vec2(1u), vec2(0), vec2<i32>(last) * 256));
    let near = position >> vec2(8u);
    let far = min(near + 1u, last);
    let share = position & vec2(255u);
    let rows = octave.z + vec2(near.y, far.y) * octave.x;
    let left = blend(octave_pixel(rows.x + near.x), octave_pixel(rows.y + near.x), share.y);
    let right = blend(octave_pixel(rows.x + far.x), octave_pixel(rows.y + far.x), share.y);
    return blend(left, right, share.x);
}

// Where one of the four pixels of a lane's cell is.
fn pixel_of(lane: u32, index: u32) -> i32 {
    return i32(2u * (lane / 16u) + (index >> 1u) + 1u) * PIXELS + i32(2u * (lane % 16u) + (index & 1u) + 1u);
}

// The even and the odd channels around a cell, summed by [1 2 1] each way.
fn smoothed(lane: i32) -> array<vec4<u32>, 2> {
    var evens = vec4(0u);
    var odds = vec4(0u);
    for (var y = -1; y <= 1; y++) {
        for (var x = -1; x <= 1; x++) {
            let weight = u32((2 - abs(x)) * (2 - abs(y)));
            evens += weight * even[lane + 16 * y + x];
            odds += weight * odd[lane + 16 * y + x];
        }
    }
    return array(evens, odds);
}

fn interleave(first: vec4<u32>, second: vec4<u32>, third: vec4<u32>, fourth: vec4<u32>) -> vec4<u32> {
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
    let finer = job.octaves[tile.octave];
    for (var index = lane; index < u32(PIXELS * PIXELS); index += 256u) {
        pixels[index] = i32(resample(finer, tile.step, 2 * origin - 1 + unfold(index, PIXELS)).x);
    }
    workgroupBarrier();
    let place = unfold(lane, 16);
    let at = origin + place;
    sum_cell(lane, resample(job.octaves[tile.octave + 1u], tile.step, at));
    workgroupBarrier();
    if contains(Area(HALO, HALO, FINISHED, FINISHED), place) && contains(tile.cells, at) {
        for (var bank = 0u; bank < BANKS; bank++) {
            var cell = vec4(0u);
            if contains(Area(0, 0, tile.size.x, tile.size.y), at) {
                cell = finish_cell(i32(lane), bank);
            }
            cells[cell_index(tile, at) + bank * u32(tile.cells.w)] = cell;
        }
    }
}
