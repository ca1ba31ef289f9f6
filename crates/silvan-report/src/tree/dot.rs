//! A tree in Graphviz's DOT language.

use std::io::{self, Write};

use super::TreeView;

impl TreeView<'_> {
    /// Writes a graph with a box for each node, and each condition on its edge.
    pub fn write_dot(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "digraph tree {{")?;
        writeln!(out, r#"  graph [fontname="sans-serif", ordering=out, label={}];"#, label(self.notes()))?;
        writeln!(out, r#"  node [fontname="sans-serif", shape=box, style=filled, color=gray40, margin="0.2,0.1"];"#)?;
        writeln!(out, r#"  edge [fontname="sans-serif", color=gray40];"#)?;
        for node in self.nodes() {
            let text = label([self.outcome(&node), self.contents(&node)].into_iter().chain(self.impurity(&node)));
            let tint = self.tint(&node);
            let shape = if node.feature.is_none() { r#", style="filled,rounded""# } else { "" };
            writeln!(out, r#"  {} [label={text}, fillcolor="{tint}"{shape}];"#, node.id)?;
            if let Some(branch) = &node.branch {
                let condition = label([format!(" {} ", self.short_condition(&node))]);
                writeln!(out, "  {} -> {} [label={condition}];", branch.parent, node.id)?;
            }
        }
        writeln!(out, "}}")
    }
}

/// Graphviz reads backslash escapes and HTML entities even in a plain string.
fn label(lines: impl IntoIterator<Item = String>) -> String {
    let escaped = lines.into_iter().map(|line| line.replace('\\', r"\\").replace('"', r#"\""#).replace('&', "&amp;"));
    format!("\"{}\"", escaped.collect::<Vec<_>>().join(r"\n"))
}
