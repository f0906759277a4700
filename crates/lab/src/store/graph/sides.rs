//! Decides which nodes of an edge list are hidden and which are visible, and makes the mask.

use std::collections::HashMap;

use rbmscope_core::dataset::Dataset;
use rbmscope_core::kernel::Mask;

use super::GraphError;
use super::edge_rows::{Edge, Graph};
use super::node_names::{
    HIDDEN_WORDS, LABEL_PREFIX, SITE, VISIBLE_WORDS, is_own_name, key, number_after,
};
use crate::store::ModelError;
use crate::store::mask_file::check_size;
use crate::store::model_arrays::new_grid;

/// `hidden` is the number of hidden units that the model has, if that is known. An edge list cannot show that its last
/// units have no links, so numbered units are filled up to that number.
pub fn mask_of_edges(
    text: &str,
    data: &Dataset,
    hidden: Option<usize>,
) -> Result<Mask, ModelError> {
    let (mut graph, pixels, names) = (Graph::read(text)?, data.pixels(), VisibleNames::of(data));
    graph.drop_headings(|node| node.parse::<f64>().is_ok() || names.find(node).is_some());
    let Graph { nodes, edges, .. } = &mut graph;
    // Labels are linked to every hidden unit, whatever the list says.
    edges.retain(|edge| {
        edge.ends
            .iter()
            .all(|&node| !nodes[node].starts_with(LABEL_PREFIX))
    });
    if edges.is_empty() {
        return Err(GraphError::NoEdges.into());
    }
    let mut layers =
        match graph.has_named_sides || graph.nodes.iter().any(|node| names.find(node).is_some()) {
            true => by_name(&graph, &names, pixels)?,
            false => by_shape(&graph, pixels)?,
        };
    if let Some(&(node, _)) = layers.visible.iter().find(|(_, pixel)| *pixel >= pixels) {
        return Err(GraphError::NoSuchPixel {
            node: graph.nodes[node].clone(),
            pixels,
        }
        .into());
    }
    let named = layers
        .hidden
        .iter()
        .map(|(_, unit)| unit.saturating_add(1))
        .max()
        .unwrap_or(0);
    let hidden = named.max(hidden.filter(|_| layers.are_units_numbered).unwrap_or(0));
    check_size(hidden.saturating_mul(pixels))?;
    let mut mask: Mask = new_grid(hidden, pixels, |_, _| false)?;
    let [units, columns] = [&mut layers.hidden, &mut layers.visible]
        .map(|layer| HashMap::<_, _>::from_iter(layer.drain(..)));
    for &Edge { ends: [a, b], .. } in &graph.edges {
        let (unit, pixel) = if units.contains_key(&a) {
            (a, b)
        } else {
            (b, a)
        };
        mask.set(units[&unit], columns[&pixel], true);
    }
    Ok(mask)
}

/// Each layer's nodes, with their indices in the layer.
struct Layers {
    hidden: Vec<(usize, usize)>,
    visible: Vec<(usize, usize)>,
    /// True if the hidden units' indices are numbers in their names, and not their places in order.
    are_units_numbered: bool,
}

struct VisibleNames {
    columns: HashMap<String, usize>,
    are_sites: bool,
}

impl VisibleNames {
    fn of(data: &Dataset) -> Self {
        let named =
            (0..data.pixels()).filter_map(|pixel| Some((key(&data.column_name(pixel)?), pixel)));
        Self {
            columns: named.filter(|(name, _)| is_own_name(name)).collect(),
            are_sites: data
                .columns
                .as_ref()
                .is_some_and(|columns| columns.is_alignment),
        }
    }

    fn find(&self, node: &str) -> Option<usize> {
        let site = || {
            number_after(&[SITE], node)?
                .checked_sub(1)
                .filter(|_| self.are_sites)
        };
        self.columns
            .get(node)
            .copied()
            .or_else(site)
            .or_else(|| number_after(&VISIBLE_WORDS, node))
    }
}

/// The nodes for which `is_wanted` holds at an end of an edge, each once. They are in the order of their names, and
/// numbers within names are compared by value.
fn nodes_in_order(graph: &Graph, is_wanted: impl Fn(usize, usize) -> bool) -> Vec<usize> {
    let mut is_taken = vec![false; graph.nodes.len()];
    for (end, node) in graph
        .edges
        .iter()
        .flat_map(|edge| edge.ends.into_iter().enumerate())
    {
        is_taken[node] |= is_wanted(end, node);
    }
    let mut nodes = Vec::from_iter((0..is_taken.len()).filter(|&node| is_taken[node]));
    nodes.sort_by_cached_key(|&node| {
        let runs = graph.nodes[node]
            .as_bytes()
            .chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
        Vec::from_iter(runs.map(|run| (run.len(), run)))
    });
    nodes
}

fn ends_of(graph: &Graph, edge: &Edge) -> (usize, String, String) {
    (
        edge.line,
        graph.nodes[edge.ends[0]].clone(),
        graph.nodes[edge.ends[1]].clone(),
    )
}

/// For a graph whose header or whose nodes' names say which nodes are visible.
fn by_name(graph: &Graph, names: &VisibleNames, pixels: usize) -> Result<Layers, GraphError> {
    let plain = |node: &str| node.parse().ok().filter(|_| graph.has_named_sides);
    let places = Vec::from_iter(
        graph
            .nodes
            .iter()
            .map(|node| names.find(node).or_else(|| plain(node))),
    );
    let is_visible = |end: usize, node: usize| {
        if graph.has_named_sides {
            end == 1
        } else {
            places[node].is_some()
        }
    };
    if let Some(edge) = graph
        .edges
        .iter()
        .find(|edge| is_visible(0, edge.ends[0]) == is_visible(1, edge.ends[1]))
    {
        let (line, a, b) = ends_of(graph, edge);
        return Err(match is_visible(0, edge.ends[0]) {
            true => GraphError::BothVisible { line, a, b },
            false => GraphError::NeitherVisible { line, a, b },
        });
    }
    let visible = nodes_in_order(graph, is_visible).into_iter();
    let mut visible =
        Vec::from_iter(visible.map(|node| (node, places[node].unwrap_or(usize::MAX))));
    let hidden = nodes_in_order(graph, |end, node| !is_visible(end, node));
    let number = |&node: &usize| {
        number_after(&HIDDEN_WORDS, &graph.nodes[node]).or_else(|| plain(&graph.nodes[node]))
    };
    let numbers: Option<Vec<usize>> = hidden.iter().map(number).collect();
    let are_units_numbered = numbers.is_some();
    let mut hidden = Vec::from_iter(
        hidden
            .iter()
            .copied()
            .zip(numbers.unwrap_or_else(|| (0..hidden.len()).collect())),
    );
    // A list that has pixel number `pixels` and no pixel 0 counts from 1, as R and spreadsheets do.
    let has = |layer: &[(usize, usize)], index: usize| layer.iter().any(|(_, own)| *own == index);
    if has(&visible, pixels)
        && !has(&visible, 0)
        && visible
            .iter()
            .all(|&(node, _)| !names.columns.contains_key(&graph.nodes[node]))
    {
        let shift = usize::from(!has(&hidden, 0));
        visible.iter_mut().for_each(|(_, pixel)| *pixel -= 1);
        hidden.iter_mut().for_each(|(_, unit)| *unit -= shift);
    }
    Ok(Layers {
        hidden,
        visible,
        are_units_numbered,
    })
}

/// For a graph whose names say nothing, such as NetworkX's numbers or a chip's qubits. The visible side is the one that
/// has a node for each pixel. If both have, it is the side of the first node in order.
fn by_shape(graph: &Graph, pixels: usize) -> Result<Layers, GraphError> {
    let colours = two_colours(graph)?;
    let first_colour = colours[nodes_in_order(graph, |_, _| true)[0]];
    let [first, second] = [true, false].map(|is_first| {
        nodes_in_order(graph, |_, node| (colours[node] == first_colour) == is_first)
    });
    let in_order = |side: &[usize]| side.iter().copied().zip(0..).collect();
    // NetworkX numbers one side and then the other, and its lists leave out the nodes that have no edge.
    let numbered = |side: &[usize], range: std::ops::Range<usize>| -> Option<Vec<(usize, usize)>> {
        let number = |&node: &usize| {
            graph.nodes[node]
                .parse()
                .ok()
                .filter(|number| range.contains(number))
        };
        side.iter()
            .map(|node| Some((*node, number(node)? - range.start)))
            .collect()
    };
    let (hidden, visible, are_units_numbered) =
        match numbered(&second, pixels..usize::MAX).zip(numbered(&first, 0..pixels)) {
            Some((hidden, visible)) if second.len() != pixels || first.len() == pixels => {
                (hidden, visible, true)
            }
            _ if first.len() == pixels => (in_order(&second), in_order(&first), false),
            _ if second.len() == pixels => (in_order(&first), in_order(&second), false),
            _ => {
                return Err(GraphError::NoVisibleSide {
                    sides: [first.len(), second.len()],
                    pixels,
                });
            }
        };
    Ok(Layers {
        hidden,
        visible,
        are_units_numbered,
    })
}

/// Splits the nodes in two, so that every edge has an end on each side.
fn two_colours(graph: &Graph) -> Result<Vec<bool>, GraphError> {
    let mut is_target = vec![false; graph.nodes.len()];
    graph
        .edges
        .iter()
        .for_each(|edge| is_target[edge.ends[1]] = true);
    if graph.edges.iter().all(|edge| !is_target[edge.ends[0]]) {
        return Ok(is_target);
    }
    let mut edges_at = vec![Vec::new(); graph.nodes.len()];
    for edge in &graph.edges {
        edge.ends.iter().for_each(|&node| edges_at[node].push(edge));
    }
    let mut colours: Vec<Option<bool>> = vec![None; graph.nodes.len()];
    for start in nodes_in_order(graph, |_, _| true) {
        let mut waiting = Vec::from_iter(colours[start].is_none().then_some((start, false)));
        colours[start].get_or_insert(false);
        while let Some((node, colour)) = waiting.pop() {
            for edge in &edges_at[node] {
                let other = edge.ends[usize::from(edge.ends[0] == node)];
                match colours[other].replace(!colour) {
                    None => waiting.push((other, !colour)),
                    Some(earlier) if earlier == colour => {
                        let (line, a, b) = ends_of(graph, edge);
                        return Err(GraphError::OddCycle { line, a, b });
                    }
                    Some(_) => {}
                }
            }
        }
    }
    Ok(colours
        .into_iter()
        .map(|colour| colour == Some(true))
        .collect())
}
