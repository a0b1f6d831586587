// Octaves by 2×2 means. A workgroup takes 32×32 pixels down five octaves to one.

// The frame's own bytes, for the rows from `job.first_row`.
@group(0) @binding(1) var<storage> frame: array<u32>;
@group(0) @binding(2) var octaves: texture_storage_2d_array<r32uint, read_write>;
@group(0) @binding(8) var frame_texture: texture_2d<f32>;

var<workgroup> means: array<array<vec3<u32>, 16>, 16>;

fn luma(rgb: vec3<u32>) -> u32 {
    return (dot(rgb, vec3(77u, 150u, 29u)) + 128u) >> 8u;
}

fn octave_place(octave: u32, at: vec2<u32>) -> vec3<u32> {
    return page_place(job.octaves[octave].z + at.y * job.octaves[octave].x + at.x);
}

// Y, U and V. Past the last row or column, it repeats.
fn octave_pixel(octave: u32, at: vec2<u32>) -> vec3<u32> {
    let place = octave_place(octave, min(at, job.octaves[octave].xy - 1u));
    return first_bytes(textureLoad(octaves, place.xy, place.z).x);
}

fn in_octave(octave: u32, at: vec2<u32>) -> bool {
    return octave <= job.last_octave && all(at < job.octaves[octave].xy);
}

fn store(octave: u32, at: vec2<u32>, yuv: vec3<u32>) {
    if octave >= job.first_octave && in_octave(octave, at) {
        let place = octave_place(octave, at);
        textureStore(octaves, place.xy, place.z, vec4(yuv.x | (yuv.y << 8u) | (yuv.z << 16u)));
    }
}

// Pixel `index` of the four under a pixel of the next octave. An odd last row or column counts twice.
fn under(octave: u32, at: vec2<u32>, index: u32) -> vec2<u32> {
    return min(2u * at + vec2(index & 1u, index >> 1u), job.octaves[octave].xy - 1u);
}

// Stores this lane's pixel of `octave`, then halves the workgroup's pixels four more times.
fn halve(octave: u32, group: vec2<u32>, lane: vec2<u32>, pixel: vec3<u32>) {
    var own = pixel;
    store(octave, 16u * group + lane, own);
    for (var down = 1u; down <= 4u; down++) {
        means[lane.y][lane.x] = own;
        workgroupBarrier();
        let side = 16u >> down;
        let at = side * group + lane;
        if all(lane < vec2(side)) && in_octave(octave + down, at) {
            var sum = vec3(2u);
            for (var index = 0u; index < 4u; index++) {
                let source = under(octave + down - 1u, at, index) - 2u * side * group;
                sum += means[source.y][source.x];
            }
            own = sum >> vec3(2u);
            store(octave + down, at, own);
        }
        workgroupBarrier();
    }
}

// Octave 1 takes its means in RGB.
fn to_yuv(sum: vec3<u32>) -> vec3<u32> {
    let rgb = (sum + 2u) >> vec3(2u);
    let y = luma(rgb);
    return vec3(y, (256u + rgb.zx - y) >> vec2(1u));
}

// A pixel of the uploaded rows, in RGB.
fn uploaded_pixel(at: vec2<u32>) -> vec3<u32> {
    let rows = vec3(at.y) >> job.source.row_shift.xyz;
    let columns = vec3(at.x) >> job.source.column_shift.xyz;
    let places = job.source.start.xyz + rows * job.source.row_step.xyz + columns * job.source.column_step.xyz;
    var rgb = vec3(128);
    for (var index = 0; index < 3; index++) {
        let gains = job.source.gains[index];
        rgb += gains.xyz * (byte_of(frame[places[index] / 4u], places[index]) - gains.w);
    }
    return vec3<u32>(clamp(rgb >> vec3(8u), vec3(0), vec3(255)));
}

@compute @workgroup_size(16, 16)
fn from_frame(@builtin(workgroup_id) in_band: vec3<u32>, @builtin(local_invocation_id) lane: vec3<u32>) {
    let group = in_band.xy + vec2(0u, job.first_row / 32u);
    var sum = vec3(0u);
    for (var index = 0u; index < 4u; index++) {
        let at = under(0u, 16u * group + lane.xy, index);
        let rgb = uploaded_pixel(at - vec2(0u, job.first_row));
        store(0u, at, vec3(luma(rgb), 0u, 0u));
        sum += rgb;
    }
    halve(1u, group, lane.xy, to_yuv(sum));
}

@compute @workgroup_size(16, 16)
fn from_texture(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_id) lane: vec3<u32>) {
    var sum = vec3(0u);
    for (var index = 0u; index < 4u; index++) {
        let at = under(0u, 16u * group.xy + lane.xy, index);
        let rgb = vec3<u32>(textureLoad(frame_texture, at, 0).xyz * 255.0 + 0.5);
        store(0u, at, vec3(luma(rgb), 0u, 0u));
        sum += rgb;
    }
    halve(1u, group.xy, lane.xy, to_yuv(sum));
}

fn from_octave(octave: u32, group: vec2<u32>, lane: vec2<u32>) {
    var sum = vec3(2u);
    for (var index = 0u; index < 4u; index++) {
        sum += octave_pixel(octave, under(octave, 16u * group + lane, index));
    }
    halve(octave + 1u, group, lane, sum >> vec3(2u));
}

@compute @workgroup_size(16, 16)
fn from_fifth(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_id) lane: vec3<u32>) {
    from_octave(5u, group.xy, lane.xy);
}

@compute @workgroup_size(16, 16)
fn from_tenth(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_id) lane: vec3<u32>) {
    from_octave(10u, group.xy, lane.xy);
}
