//! A model as a graph, whose nodes are its units and whose edges are its links.

mod edge_rows;
mod export;
mod node_names;
mod sides;
#[cfg(test)]
mod tests;

pub(super) use edge_rows::is_edge_list;
pub use export::{save_edges, save_ising};
pub(super) use sides::mask_of_edges;

/// Why an edge list cannot be a mask.
#[derive(Debug, thiserror::Error)]
pub enum GraphError {
    #[error("the edge list has no edges")]
    NoEdges,
    #[error("line {line} names one node, and an edge needs two")]
    OneNode { line: usize },
    #[error(
        "the graph is not bipartite: the edge from `{a:.40}` to `{b:.40}` on line {line} closes a cycle of odd length, so its \
         nodes cannot be split into a hidden and a visible layer. If each column numbers its own nodes from 0, give the \
         columns the headings `unit` and `pixel`"
    )]
    OddCycle { line: usize, a: String, b: String },
    #[error(
        "the graph is not bipartite: line {line} joins `{a:.40}` and `{b:.40}`, which are both visible units"
    )]
    BothVisible { line: usize, a: String, b: String },
    #[error(
        "line {line} joins `{a:.40}` and `{b:.40}`, and neither is a pixel or a column of the data. The graph must be \
         bipartite, with a visible unit at one end of each edge"
    )]
    NeitherVisible { line: usize, a: String, b: String },
    #[error(
        "`{node:.40}` is none of the data's {pixels} pixels or columns, which are numbered from 0"
    )]
    NoSuchPixel { node: String, pixels: usize },
    #[error(
        "the graph's two sides have {} and {} nodes, but the data has {pixels} pixels or columns. Name the visible nodes \
         pixel_0, pixel_1 and so on, or by the data's columns", .sides[0], .sides[1]
    )]
    NoVisibleSide { sides: [usize; 2], pixels: usize },
}
