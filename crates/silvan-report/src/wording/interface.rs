//! Advice in the terms of the interface that its reader uses.

/// Who reads a message, which decides how it names an option.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Interface {
    /// A user of the `silvan` command.
    #[default]
    Command,
    /// A user of the Python package.
    Python,
}

impl Interface {
    pub(super) fn leave_out(self, column: &str) -> String {
        match self {
            Self::Command => format!("train with --ignore {}", shell_word(column)),
            Self::Python => "drop it from X and fit again".into(),
        }
    }

    pub(super) fn score_latest(self, date_column: &str) -> String {
        match self {
            Self::Command => format!("--time {} scores it on the latest rows", shell_word(date_column)),
            Self::Python => "to judge it, fit on the earlier rows and score on the latest".into(),
        }
    }

    pub(super) fn add_boosting(self) -> &'static str {
        match self {
            Self::Command => "--algorithm boosting",
            Self::Python => "algorithm=\"boosting\"",
        }
    }

    pub(super) fn task(self, name: &str) -> String {
        match self {
            Self::Command => format!("--task {name}"),
            Self::Python => format!("task=\"{name}\""),
        }
    }

    pub(super) fn auto_threshold(self) -> &'static str {
        match self {
            Self::Command => "--threshold auto",
            Self::Python => "threshold=\"auto\"",
        }
    }

    pub(super) fn balanced(self) -> &'static str {
        match self {
            Self::Command => "--balanced",
            Self::Python => "class_weight=\"balanced\"",
        }
    }
}

fn shell_word(text: &str) -> String {
    shlex::try_quote(text).unwrap_or(text.into()).into_owned()
}
