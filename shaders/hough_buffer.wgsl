// The Hough space as a storage buffer, for adapters without texture atomics.

@group(0) @binding(5) var<storage, read_write> hough: array<atomic<u32>>;

fn hough_clear(index: u32) {
    atomicStore(&hough[index], 0u);
}

fn hough_add(index: u32, weight: u32) {
    atomicAdd(&hough[index], weight);
}

fn hough_load(index: u32) -> u32 {
    return atomicLoad(&hough[index]);
}
