//! A tree as indented rules.

use std::io::{self, Write};

use super::TreeView;

/// Deeper lines give their depth as a number, so that a long chain's text grows only with its length.
const DEEPEST_INDENT: usize = 32;

impl TreeView<'_> {
    /// Writes a line for each node: the condition that leads to it, its rows and their impurity, and its split or its answer.
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut indents = Vec::new();
        for node in self.nodes() {
            if let Some(branch) = &node.branch {
                let (twig, indent) = if branch.is_last { ("└─ ", "   ") } else { ("├─ ", "│  ") };
                indents.truncate(node.depth - 1);
                write!(out, "{}", indents[..indents.len().min(DEEPEST_INDENT)].concat())?;
                if indents.len() > DEEPEST_INDENT {
                    write!(out, "[depth {}] ", node.depth)?;
                }
                write!(out, "{twig}")?;
                indents.push(indent);
            }
            let condition = self.full_condition(&node);
            let contents = Vec::from_iter([self.contents(&node)].into_iter().chain(self.impurity(&node))).join("; ");
            let outcome = self.outcome(&node);
            match node.feature {
                Some(_) => writeln!(out, "{condition}  ({contents})  {outcome}")?,
                None => writeln!(out, "{condition} {outcome}  ({contents})")?,
            }
        }
        let notes = self.notes();
        if notes.is_empty() { Ok(()) } else { writeln!(out, "\n{}", notes.join("\n")) }
    }
}
