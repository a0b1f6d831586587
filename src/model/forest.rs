//! The Hough forest in the flat form that both back ends run.

use serde::{Deserialize, Serialize};

use super::split::{Split, Test};

/// A split and its children. A leaf is a node whose split never fires and whose left child is itself.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Node {
    pub split: Split,
    /// The left child's index in the tree. The right child follows it.
    pub left: u16,
}

/// What a patch that ends at a node does. Only the entries of leaves are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Leaf {
    /// An index into [`Forest::votes`].
    pub first_vote: u32,
    pub votes: u16,
    /// How likely the patch is to lie on an object, less one half, in 1/256.
    pub evidence: i16,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Vote {
    /// From the patch's centre to the object's, in level pixels.
    pub offset: [i8; 2],
    pub weight: u8,
    pub plane: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tree {
    /// Splits on the longest path from the root.
    pub depth: u8,
    pub nodes: Vec<Node>,
    /// An entry for each node.
    pub leaves: Vec<Leaf>,
    /// What the splits measure, unless that is the difference of two values.
    pub tests: Vec<Test>,
}

impl Tree {
    pub fn is_leaf(&self, node: usize) -> bool {
        usize::from(self.nodes[node].left) == node
    }

    pub fn push_leaf(&mut self) {
        self.nodes.push(Node { split: Split::NEVER, left: self.nodes.len() as u16 });
    }

    pub fn leaf_count(&self) -> usize {
        (0..self.nodes.len()).filter(|&node| self.is_leaf(node)).count()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Forest {
    pub trees: Vec<Tree>,
    pub votes: Vec<Vote>,
    /// A patch meets no more trees once its summed evidence falls below this.
    pub exit_below: i32,
    /// For each plane, the least smoothed Hough score of a peak.
    pub floors: Vec<u32>,
}

impl Forest {
    /// Whether a patch may stop before it has met every tree.
    pub fn exits_early(&self) -> bool {
        self.exit_below > i32::MIN
    }

    /// The trees that a typical patch meets. It shows background, so with an early exit it stops at the first.
    pub fn trees_met(&self) -> usize {
        if self.exits_early() { 1 } else { self.trees.len() }
    }

    #[inline(always)]
    pub fn votes_of(&self, leaf: Leaf) -> &[Vote] {
        &self.votes[leaf.first_vote as usize..][..leaf.votes.into()]
    }

    /// A peak's votes as a multiple of the fewest that make one, which compares across planes.
    pub fn hough_score(&self, plane: u32, votes: u32) -> f32 {
        votes as f32 / self.floors[plane as usize] as f32
    }

    /// The farthest that a vote flies along either axis, in level pixels.
    pub fn reach(&self) -> i32 {
        self.votes.iter().flat_map(|vote| vote.offset).map(|offset| i32::from(offset).abs()).max().unwrap_or(0)
    }
}
