// The Hough space as an atomic texture. `hough_buffer.wgsl` has the same three functions.

@group(0) @binding(5) var hough: texture_storage_2d<r32uint, atomic>;

fn hough_texel(index: u32) -> vec2<u32> {
    return vec2(index % PAGE_SIDE, index / PAGE_SIDE);
}

fn hough_clear(index: u32) {
    textureStore(hough, hough_texel(index), vec4(0u));
}

fn hough_add(index: u32, weight: u32) {
    textureAtomicAdd(hough, hough_texel(index), weight);
}

fn hough_load(index: u32) -> u32 {
    return textureLoad(hough, hough_texel(index)).x;
}
