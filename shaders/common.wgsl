// What every kernel shares. Constants in capitals that no file defines come from the model: see `gpu/kernels.rs`.

struct Area {
    x: i32,
    y: i32,
    w: i32,
    h: i32,
}

// The part of one level that a batch works on. See `plan.rs`.
struct Tile {
    cells: Area,
    patches: Area,
    hough: Area,
    blocks: Area,
    // Work in earlier tiles: workgroups of `channels`, patches, and workgroups of `peaks`.
    work_before: vec4<u32>,
    // The level's size in 1/16 of its pixels, and in cells.
    extent: vec2<i32>,
    size: vec2<i32>,
    // Octave pixels to a level pixel, in 1/256.
    step: i32,
    octave: u32,
    // Where it starts in the atlas of cells, and in the Hough space.
    first_cell: u32,
    first_vote: u32,
}

// Where the three samples of an uploaded pixel are, and what they mean. See `job.rs`.
struct Source {
    // In bytes: the first sample, the step from row to row, and the step from column to column.
    start: vec4<u32>,
    row_step: vec4<u32>,
    column_step: vec4<u32>,
    // 1 where two rows share a sample, and where two columns do.
    row_shift: vec4<u32>,
    column_shift: vec4<u32>,
    // What each sample adds to red, green and blue in 1/256; then the value at which it adds nothing.
    gains: array<vec4<i32>, 3>,
}

struct Job {
    // The whole batch's work, as in `Tile`; then its Hough cells.
    work: vec4<u32>,
    tile_count: u32,
    // The first of the frame's rows that are uploaded.
    first_row: u32,
    first_octave: u32,
    last_octave: u32,
    // The peaks that `verify` looks at.
    first_peak: u32,
    peak_count: u32,
    // Differs from one submission to the next.
    stamp: u32,
    padding: u32,
    source: Source,
    // Width, height, and where it starts among the octaves' pixels.
    octaves: array<vec4<u32>, MAX_OCTAVES>,
    tiles: array<Tile, MAX_TILES>,
}

// See `hypothesis.rs`.
struct Hypothesis {
    edges: vec4<i32>,
    peak: vec2<i32>,
    tile: u32,
    plane: u32,
    votes: u32,
    logit: i32,
    angle: u32,
    padding: u32,
}

// The count goes on past the end of the list, which tells the host to grow it.
struct Peaks {
    count: atomic<u32>,
    list: array<Hypothesis>,
}

struct Verified {
    hypothesis: Hypothesis,
    // The refining head's sums, then the naming head's.
    sums: array<i32, 4u * (MOVE_QUADS + NAME_QUADS)>,
}

struct Results {
    count: atomic<u32>,
    peaks: u32,
    stamp: u32,
    list: array<Verified>,
}

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(4) var<storage> model: array<u32>;
@group(0) @binding(6) var<storage, read_write> peaks: Peaks;
@group(0) @binding(7) var<storage, read_write> results: Results;

const CHANNEL_WORK = 0u;
const PATCH_WORK = 1u;
const BLOCK_WORK = 2u;
// Two bytes of a word, each with room above it.
const EVEN_BYTES = 0x00ff00ffu;

// A long dispatch is folded into rows.
fn group_number(group: vec3<u32>) -> u32 {
    return group.y * GROUPS_A_ROW + group.x;
}

// The tile that owns item `index` of a kind of work.
fn tile_of(kind: u32, index: u32) -> u32 {
    var tile = 0u;
    while tile + 1u < job.tile_count && job.tiles[tile + 1u].work_before[kind] <= index {
        tile++;
    }
    return tile;
}

fn corner(area: Area) -> vec2<i32> {
    return vec2(area.x, area.y);
}

fn contains(area: Area, at: vec2<i32>) -> bool {
    return all(vec2<u32>(at - corner(area)) < vec2<u32>(vec2(area.w, area.h)));
}

fn index_in(area: Area, at: vec2<i32>) -> u32 {
    return u32((at.y - area.y) * area.w + at.x - area.x);
}

// A cell's place in the atlas. Its second bank, if there is one, lies a row further on.
fn cell_index(tile: Tile, at: vec2<i32>) -> u32 {
    return tile.first_cell + u32((at.y - tile.cells.y) * tile.cells.w) * BANKS + u32(at.x - tile.cells.x);
}

// Item `index` of a grid `width` wide.
fn unfold(index: u32, width: i32) -> vec2<i32> {
    return vec2<i32>(vec2(index % u32(width), index / u32(width)));
}

// Octaves lie one after another across the pages of an array texture, which no binding limit caps.
fn page_place(index: u32) -> vec3<u32> {
    return vec3(index % PAGE_SIDE, index / PAGE_SIDE % PAGE_SIDE, index / (PAGE_SIDE * PAGE_SIDE));
}

fn first_bytes(word: u32) -> vec3<u32> {
    return (vec3(word) >> vec3(0u, 8u, 16u)) & vec3(255u);
}

fn hough_index(tile: u32, plane: u32, at: vec2<i32>) -> u32 {
    let area = job.tiles[tile].hough;
    return job.tiles[tile].first_vote + plane * u32(area.w * area.h) + index_in(area, at);
}

// Zero outside the tile.
fn votes_at(tile: u32, plane: u32, at: vec2<i32>) -> u32 {
    if !contains(job.tiles[tile].hough, at) {
        return 0u;
    }
    return hough_load(hough_index(tile, plane, at));
}

fn low_half(word: u32) -> i32 {
    return bitcast<i32>(word << 16u) >> 16u;
}

fn high_half(word: u32) -> i32 {
    return bitcast<i32>(word) >> 16u;
}

fn byte_of(word: u32, place: u32) -> i32 {
    return i32((word >> (8u * (place & 3u))) & 255u);
}

// Keeps a box inside its level, and not too thin.
fn clip(edges: vec4<i32>, extent: vec2<i32>) -> vec4<i32> {
    let near = max(min(edges.xy, extent - LEAST_EXTENT), vec2(0));
    return vec4(near, max(min(edges.zw, extent), near + LEAST_EXTENT));
}

// The edges of a turned box, given twice its centre. That stays inside the level, and the box not too thin.
fn place_box(centre: vec2<i32>, size: vec2<i32>, extent: vec2<i32>) -> vec4<i32> {
    let sides = max(size, vec2(LEAST_EXTENT));
    let near = (max(min(centre, 2 * extent), vec2(0)) - sides) >> vec2(1u);
    return vec4(near, near + sides);
}

// Gives a peak its plane's box, centred `at.xy` / 16 Hough cells along, and `at.z` / 16 of a level larger.
fn with_box(peak: Hypothesis, at: vec3<i32>) -> Hypothesis {
    let shape = model[SHAPES + peak.plane];
    let half = (vec2(low_half(shape), high_half(shape)) * (1024 + GROWTH * at.z)) >> vec2(7u);
    let extent = job.tiles[peak.tile].extent;
    var boxed = peak;
    if ORIENTED == 1u {
        boxed.edges = place_box(8 * at.xy, 2 * half, extent);
        boxed.angle = model[ANGLES + peak.plane];
    } else {
        boxed.edges = clip(vec4(4 * at.xy - half, 4 * at.xy + half), extent);
    }
    return boxed;
}

fn peak_count() -> u32 {
    return min(atomicLoad(&peaks.count), arrayLength(&peaks.list));
}
