//! A tarot client's whole mind, for one that knows no rules.

/// Answers each question with its first choice, and takes if nobody has.
#[derive(Default)]
pub struct PlainPlayer {
    choices: String,
}

impl PlainPlayer {
    /// The answer to `line` at a table of three or four, with its LF, if it is a question.
    pub fn hear(&mut self, line: &str) -> Option<String> {
        if let Some(choices) = line.strip_prefix("INFO_choices ") {
            choices.clone_into(&mut self.choices);
        }
        let first = |count| self.choices.split(' ').take(count).collect::<Vec<_>>().join(" ");
        Some(match line {
            "ASK_card" => format!("SAY_card {}\n", first(1)),
            "ASK_bid" if self.choices.contains("PRISE") => "SAY_bid PRISE\n".into(),
            "ASK_bid" => "SAY_bid PASSE\n".into(),
            "ASK_chien" => format!("SAY_chien {}\n", first(6)),
            "ASK_announce" => "SAY_announce NONE\n".into(),
            "ASK_play_again" => "SAY_play_again YES\n".into(),
            _ => return None,
        })
    }
}
