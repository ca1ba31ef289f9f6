use crate::support::{Desk, assert_mentions};

#[test]
fn every_shell_gets_the_verbs_and_options() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        assert_mentions(&Desk::new().succeeds(&format!("completions {shell}")).out, &["train", "max-features"]);
    }
}
