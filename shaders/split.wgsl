// What a node compares with its threshold, for a patch whose first cell is `origin` in a tile `width` cells wide.

@group(0) @binding(3) var<storage> cells: array<u32>;

fn value(origin: u32, width: u32, place: u32) -> i32 {
    return byte_of(cells[4u * (origin + (place >> 8u) * width) + ((place & 255u) >> 2u)], place);
}

// Three terms, each a place, a size and a weight; then the upper threshold.
fn weighted_sum(origin: u32, width: u32, test: u32) -> i32 {
    var sum = 0;
    for (var index = 0u; index < 3u; index++) {
        let term = model[test + index];
        let size = vec2(term >> 16u, term >> 20u) & vec2(15u);
        var total = 0;
        for (var y = 0u; y < size.y; y++) {
            for (var x = 0u; x < size.x; x++) {
                total += value(origin, width, (term & 0xffffu) + ((y * BANKS) << 8u) + (x << 4u));
            }
        }
        sum += (bitcast<i32>(term) >> 24u) * i32(u32(total) / max(size.x * size.y, 1u));
    }
    return select(PAST_BAND, sum, sum < low_half(model[test + 3u]));
}

// How many of 4×4 regions share a dominant orientation with a template, or are flat in both.
fn likeness(origin: u32, width: u32, test: u32) -> i32 {
    var count = 0;
    for (var region = 0u; region < 16u; region++) {
        let cell = (2u * vec2(region & 3u, region >> 2u) + 1u) * u32(RADIUS) / 4u;
        let own = value(origin, width, ((cell.y * BANKS) << 8u) | (cell.x << 4u));
        let wanted = byte_of(model[test + region / 4u], region);
        count += i32((own & wanted) != 0 || own == wanted);
    }
    return count;
}

// `word` holds two places, or where the node's test is.
fn response(origin: u32, width: u32, word: u32) -> i32 {
    if SUMS == 1u {
        return weighted_sum(origin, width, word);
    }
    if TEMPLATES == 1u {
        return likeness(origin, width, word);
    }
    return value(origin, width, word & 0xffffu) - value(origin, width, word >> 16u);
}
