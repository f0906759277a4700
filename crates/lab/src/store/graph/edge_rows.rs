//! Reads the nodes and edges of an edge list, as NetworkX, pandas or a spreadsheet writes it.

use std::borrow::Cow;
use std::collections::HashMap;

use rbmscope_core::settings::MOST_LINKS;
use rbmscope_platform::memory;

use super::GraphError;
use super::node_names::{HIDDEN_WORDS, VISIBLE_WORDS, key};
use crate::store::ModelError;
use crate::store::mask_file::link;

/// A file's kind and its header are told from this many of its first bytes.
const START_BYTES: usize = 1 << 16;
/// A header is looked for in this many of the first rows.
const HEADER_ROWS: usize = 10;

pub(super) struct Graph {
    /// Each node's name, as `key` gives it.
    pub nodes: Vec<String>,
    pub edges: Vec<Edge>,
    /// True if the header says which end of the edges is hidden. That end then comes first, and the two sides may have
    /// nodes of one name.
    pub has_named_sides: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub line: usize,
    pub ends: [usize; 2],
}

#[derive(Clone, Copy)]
struct Header {
    line: usize,
    /// The columns of an edge's two nodes.
    columns: [usize; 2],
    names_sides: bool,
}

/// Removes the attributes in braces that NetworkX writes after each edge.
fn without_attributes(text: &str) -> Cow<'_, str> {
    if !text.contains('{') {
        return Cow::Borrowed(text);
    }
    let bare = text.lines().map(|line| match line.split_once('{') {
        Some((edge, rest)) if rest.trim_end().ends_with('}') => edge,
        _ => line,
    });
    Cow::Owned(Vec::from_iter(bare).join("\n"))
}

/// The first rows, each with its line and without its empty last cells.
fn first_rows(text: &str) -> Vec<(usize, Vec<String>)> {
    let start = &text[..text.floor_char_boundary(START_BYTES)];
    let mut rows = Vec::new();
    let outcome =
        rbmscope_data::for_each_table_row(&without_attributes(start), false, |line, cells| {
            let length = cells
                .iter()
                .rposition(|cell| !cell.is_empty())
                .map_or(0, |last| last + 1);
            rows.push((line, cells[..length].iter().map(|cell| key(cell)).collect()));
            Ok::<(), ModelError>(())
        });
    outcome.map_or(Vec::new(), |()| rows)
}

fn find_header(rows: &[(usize, Vec<String>)]) -> Option<Header> {
    let pairs: [(&[&str], &[&str], bool); 2] = [
        (&HIDDEN_WORDS, &VISIBLE_WORDS, true),
        (&["source", "from"], &["target", "to"], false),
    ];
    rows.iter().take(HEADER_ROWS).find_map(|(line, cells)| {
        let column = |words: &[&str]| cells.iter().position(|cell| words.contains(&cell.as_str()));
        pairs.into_iter().find_map(|(first, second, names_sides)| {
            Some(Header {
                line: *line,
                columns: [column(first)?, column(second)?],
                names_sides,
            })
        })
    })
}

/// Tells an edge list from a table of 0 and 1, by its header or else by its few columns of other values.
pub fn is_edge_list(text: &str) -> bool {
    let rows = first_rows(text);
    let header = find_header(&rows);
    // The first rows may be a title and a header, so the later ones decide.
    let later = &rows[rows.len() / 2..];
    let has_nodes = |columns: [usize; 2]| {
        let mut cells = later
            .iter()
            .flat_map(|(_, cells)| columns.map(|column| cells.get(column)));
        cells.any(|cell| cell.is_some_and(|cell| link(cell).is_none()))
    };
    let is_narrow = later.iter().all(|(_, cells)| cells.len() <= 3);
    header.is_some_and(|header| is_narrow || has_nodes(header.columns))
        || is_narrow && has_nodes([1, 1])
}

impl Graph {
    pub fn read(text: &str) -> Result<Self, ModelError> {
        let header = find_header(&first_rows(text));
        let Header {
            line: header_line,
            columns,
            names_sides,
        } = header.unwrap_or(Header {
            line: 0,
            columns: [0, 1],
            names_sides: false,
        });
        let mut graph = Self {
            nodes: Vec::new(),
            edges: Vec::new(),
            has_named_sides: names_sides,
        };
        let mut known: HashMap<(usize, String), usize> = HashMap::new();
        rbmscope_data::for_each_table_row(&without_attributes(text), false, |line, cells| {
            let names = columns.map(|column| key(cells.get(column).unwrap_or(&"")));
            match names.iter().filter(|name| !name.is_empty()).count() {
                _ if line <= header_line => return Ok(()),
                0 => return Ok(()),
                1 if graph.edges.is_empty() => return Ok(()),
                1 => return Err(GraphError::OneNode { line }.into()),
                _ if graph.edges.len() == MOST_LINKS => {
                    return Err(ModelError::MaskSize {
                        links: MOST_LINKS + 1,
                    });
                }
                _ => {}
            }
            let mut ends = [0; 2];
            for (end, name) in names.into_iter().enumerate() {
                let side = if names_sides { end } else { 0 };
                ends[end] = *known.entry((side, name)).or_insert_with_key(|(_, name)| {
                    graph.nodes.push(name.clone());
                    graph.nodes.len() - 1
                });
            }
            Ok(memory::push(&mut graph.edges, Edge { line, ends })?)
        })?;
        Ok(graph)
    }

    /// Drops the first rows while they are titles or headers: rows whose two cells appear nowhere else, and are not
    /// names that `is_node` knows.
    pub fn drop_headings(&mut self, is_node: impl Fn(&str) -> bool) {
        let mut degrees = vec![0; self.nodes.len()];
        self.edges
            .iter()
            .flat_map(|edge| edge.ends)
            .for_each(|node| degrees[node] += 1);
        let is_heading = |edge: &&Edge| {
            edge.ends
                .iter()
                .all(|&node| degrees[node] == 1 && !is_node(&self.nodes[node]))
        };
        let headings = self.edges.iter().take_while(is_heading).count();
        if headings < self.edges.len() {
            // Each heading brought two new nodes, which are the first ones.
            self.edges.drain(..headings);
            self.nodes.drain(..2 * headings);
            self.edges
                .iter_mut()
                .for_each(|edge| edge.ends = edge.ends.map(|node| node - 2 * headings));
        }
    }
}
