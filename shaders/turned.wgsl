// What the window of a turned box needs. Angles are in steps of TURN, clockwise.

fn rotated(vector: vec2<i32>, angle: u32) -> vec2<i32> {
    let cosine = bitcast<i32>(model[SINES + (angle + TURN / 4u) % TURN]);
    let sine = bitcast<i32>(model[SINES + angle]);
    return vec2(vector.x * cosine - vector.y * sine, vector.x * sine + vector.y * cosine) >> vec2(12u);
}

// Four bytes of two words, from byte `first` of the low one on.
fn bytes_from(low: u32, high: u32, first: u32) -> u32 {
    let bits = 8u * (first & 3u);
    return (low >> bits) | ((high << (24u - bits)) << 8u);
}

// Takes the signed gradients from their order in a cell to clockwise order, and back.
fn swap_middle_bytes(word: u32) -> u32 {
    return (word & 0xff0000ffu) | ((word & 0xff00u) << 8u) | ((word >> 8u) & 0xff00u);
}

// For each channel, the one that lies so many orientations, or quarter turns, further clockwise.
fn shifted(cell: vec4<u32>, orientations: u32, quarters: u32) -> vec4<u32> {
    let ring = swap_middle_bytes(cell.y);
    let bins = select(cell.zw, cell.wz, (orientations & 4u) != 0u);
    let gradients = swap_middle_bytes(bytes_from(ring, ring, quarters));
    return vec4(cell.x, gradients, bytes_from(bins.x, bins.y, orientations), bytes_from(bins.y, bins.x, orientations));
}

// Reads each gradient channel from the two directions that lie `angle` further clockwise.
fn turn_channels(cell: vec4<u32>, angle: u32) -> vec4<u32> {
    let before = shifted(cell, angle >> 6u, angle >> 8u);
    let after = shifted(cell, (angle >> 6u) + 1u, (angle >> 8u) + 1u);
    let far = vec4(0u, angle >> 4u, angle >> 2u, angle >> 2u) & vec4(15u);
    let mask = vec4(EVEN_BYTES);
    var mixed = vec4(0u);
    for (var shift = vec4(0u); shift.x < 16u; shift += 8u) {
        let sum = ((before >> shift) & mask) * (16u - far) + ((after >> shift) & mask) * far;
        mixed |= (((sum + 0x00080008u) >> vec4(4u)) & mask) << shift;
    }
    return mixed;
}
