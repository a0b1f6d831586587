// The 32 channels of Gall, Razavi and Van Gool: 16 features, each max- and min-filtered over 3×3 cells.

fn cube_root(light: vec3<u32>, shares: vec3<u32>) -> i32 {
    return i32(model[CUBE_ROOT + (dot(light, shares) >> 12u)]);
}

// L from 0 to 255, then a and b around 128.
fn lab(yuv: vec3<i32>) -> vec3<i32> {
    let rb = yuv.x + 2 * yuv.zy - 256;
    let g = (437 * yuv.x - 131 * rb.x - 50 * rb.y) >> 8u;
    let at = LINEAR + vec3<u32>(clamp(vec3(rb.x, g, rb.y), vec3(0), vec3(255)));
    let light = vec3(model[at.x], model[at.y], model[at.z]);
    let x = cube_root(light, vec3(1777u, 1541u, 778u));
    let y = cube_root(light, vec3(871u, 2929u, 296u));
    let z = cube_root(light, vec3(73u, 448u, 3575u));
    let scaled = vec3(296 * y - 167117, 500 * (x - y), 200 * (y - z)) >> vec3(12u);
    return clamp(scaled + vec3(0, 128, 128), vec3(0), vec3(255));
}

fn sum_cell(lane: u32, yuv: vec3<u32>) {
    var derivatives = vec4(0);
    var bins = array<i32, 9>();
    for (var index = 0u; index < 4u; index++) {
        let at = pixel_of(lane, index);
        let before = vec2(pixels[at - 1], pixels[at - PIXELS]);
        let after = vec2(pixels[at + 1], pixels[at + PIXELS]);
        derivatives += abs(vec4(after - before, after + before - 2 * pixels[at]));
        var best = 0;
        for (var bin = 0u; bin < 9u; bin++) {
            let direction = model[DIRECTIONS + bin];
            let along = dot(after - before, vec2(low_half(direction), high_half(direction)));
            best = max(best, (abs(along) << 4u) | i32(bin));
        }
        bins[best & 15] += best >> 10u;
    }
    let colour = 2 * lab(vec3<i32>(yuv));
    let evens = vec4(colour.x, derivatives.y, bins[1], bins[5]) | (vec4(colour.z, derivatives.w, bins[3], bins[7]) << vec4(16u));
    let odds = vec4(colour.y, derivatives.z, bins[2], bins[6]) | (vec4(derivatives.x, bins[0], bins[4], bins[8]) << vec4(16u));
    even[lane] = vec4<u32>(evens);
    odd[lane] = vec4<u32>(odds);
}

fn feature(sums: vec4<u32>, flip: u32) -> vec4<u32> {
    return min((sums & vec4(0xffffu)) >> vec4(5u), vec4(255u)) ^ vec4(flip);
}

fn finish_cell(lane: i32, bank: u32) -> vec4<u32> {
    // The least of some bytes is the complement of the greatest of their complements.
    let flip = 255u * bank;
    var most = array<vec4<u32>, 4>();
    for (var index = 0; index < 9; index++) {
        let sums = smoothed(lane + 16 * (index / 3 - 1) + index % 3 - 1);
        most[0] = max(most[0], feature(sums[0], flip));
        most[1] = max(most[1], feature(sums[1], flip));
        most[2] = max(most[2], feature(sums[0] >> vec4(16u), flip));
        most[3] = max(most[3], feature(sums[1] >> vec4(16u), flip));
    }
    return interleave(most[0], most[1], most[2], most[3]) ^ vec4(0x01010101u * flip);
}
