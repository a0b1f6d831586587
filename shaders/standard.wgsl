// The standard 16 channels. `features/standard.rs` explains the arithmetic.

fn sum_cell(lane: u32, yuv: vec3<u32>) {
    // Sums of |gradient · direction|, for the even directions and for the odd ones between them.
    var a = vec4(0);
    var b = vec4(0);
    var gradient = vec2(0);
    var luma = 0;
    for (var index = 0u; index < 4u; index++) {
        let at = pixel_of(lane, index);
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
    let colour = 4 * vec2<i32>(yuv.yz);
    even[lane] = vec4<u32>(vec4(luma, forward.x, even_bins.xz) | (vec4(colour.y, forward.y, even_bins.yw) << vec4(16u)));
    odd[lane] = vec4<u32>(vec4(colour.x, backward.x, odd_bins.xz) | (vec4(magnitude, backward.y, odd_bins.yw) << vec4(16u)));
}

fn compress(sums: vec4<u32>, gain: u32) -> vec4<u32> {
    let x = (sums * gain) >> vec4(16u);
    let lines = min(min(2u * x, x / 2u + 32u), min(x / 4u + 64u, x / 8u + 128u));
    return min(lines, vec4(255u));
}

// A bit for each of the strongest orientations.
fn dominant(bins: array<vec2<u32>, 4>) -> u32 {
    let two = max(max(bins[0], bins[1]), max(bins[2], bins[3]));
    let strongest = max(two.x, two.y);
    let least = vec2(strongest - strongest / 8u);
    let bits = vec2<u32>(bins[0] >= least) + 2u * vec2<u32>(bins[1] >= least)
        + 4u * vec2<u32>(bins[2] >= least) + 8u * vec2<u32>(bins[3] >= least);
    return select(0u, bits.x + 16u * bits.y, strongest >= FLAT);
}

fn finish_cell(lane: i32, bank: u32) -> vec4<u32> {
    var around = QUIET;
    for (var y = -HALO; y <= HALO; y++) {
        for (var x = -HALO; x <= HALO; x++) {
            around += odd[lane + 16 * y + x].x >> 16u;
        }
    }
    let sums = smoothed(lane);
    let evens = sums[0];
    let odds = sums[1];
    let gain = GAIN / 4u / around * 4u;
    // The first, second, third and fourth byte of each of the cell's words. Y, U and V are not normalised.
    var first = vec4((evens.x & 0xffffu) >> 6u, compress(evens & vec4(0xffffu), gain).yzw);
    let second = vec4((odds.x & 0xffffu) >> 6u, compress(odds & vec4(0xffffu), gain).yzw);
    let third = vec4(evens.x >> 22u, compress(evens >> vec4(16u), gain).yzw);
    let fourth = compress(odds >> vec4(16u), gain);
    if DOMINANT == 1u {
        first.x = dominant(array(first.zw, second.zw, third.zw, fourth.zw));
    }
    return interleave(first, second, third, fourth);
}
