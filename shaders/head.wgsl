// Boosted trees that read the window. Each lane walks one tree in 64.

// Where a head is among the model's words. A leaf holds `quads` runs of four 16-bit values.
struct Head {
    splits: u32,
    values: u32,
    trees: u32,
    quads: u32,
}

// The outputs that move a box, then the naming head's.
const SUM_COUNT = 4u * (MOVE_QUADS + NAME_QUADS);

var<workgroup> sums: array<atomic<i32>, SUM_COUNT>;
var<workgroup> leaves: array<u32, 64>;

fn value(place: u32) -> i32 {
    return byte_of(window[place >> 4u][(place >> 2u) & 3u], place);
}

// The leaf that the window reaches in one tree of the head at `splits`, counted over the whole head.
fn leaf_of(splits: u32, tree: u32) -> u32 {
    var node = 1u;
    for (var depth = 0u; depth < HEAD_DEPTH; depth++) {
        let at = splits + 2u * ((tree << HEAD_DEPTH) + node);
        let places = model[at];
        node = 2u * node + u32(value(places & 0xffffu) - value(places >> 16u) >= low_half(model[at + 1u]));
    }
    return (tree << HEAD_DEPTH) + node - (1u << HEAD_DEPTH);
}

// A barrier must follow before anything is added.
fn clear_sums(lane: u32) {
    for (var index = lane; index < SUM_COUNT; index += 64u) {
        atomicStore(&sums[index], 0);
    }
}

// Adds a head's outputs to the sums from `first_sum` on.
// Lanes form teams with a lane for each quad, and the teams share out the leaves.
fn add_head(head: Head, first_sum: u32, lane: u32) {
    let quad = lane % head.quads;
    let team = lane / head.quads;
    let teams = 64u / head.quads;
    var own = vec4(0);
    for (var first = 0u; first < head.trees; first += 64u) {
        let count = min(head.trees - first, 64u);
        if lane < count {
            leaves[lane] = leaf_of(head.splits, first + lane);
        }
        workgroupBarrier();
        for (var tree = team; tree < count && team < teams; tree += teams) {
            let at = head.values + 2u * (leaves[tree] * head.quads + quad);
            own += vec4(low_half(model[at]), high_half(model[at]), low_half(model[at + 1u]), high_half(model[at + 1u]));
        }
        workgroupBarrier();
    }
    for (var index = 0u; index < 4u; index++) {
        atomicAdd(&sums[first_sum + 4u * quad + index], own[index]);
    }
    workgroupBarrier();
}
