//! Which kind of rows a page's scores come from.

use silvan::model::Division;
use silvan_io::printable;

use crate::left_out::LeftOut;
use crate::spelling::describe_division;

/// How the scored rows relate to the training rows, which says whether the scores hold for new ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The training table, each row of which is predicted by the trees that did not draw it.
    OutOfBag,
    /// The training table, each row of which is predicted by the booster that left out its fold.
    OutOfFold,
    /// The training table, predicted by all trees. It says which score is lacking and why, as [`LeftOut::absence`] does.
    Training(String),
    /// Rows that the model did not learn from.
    New,
    /// Rows of which many equal a training row.
    Overlapping,
    /// Rows that may or may not be training rows.
    Unknown,
}

impl Basis {
    /// The name under which a score stands.
    pub fn score_name(&self) -> &'static str {
        match self {
            Self::OutOfBag => LeftOut::OfBag.score_name(),
            Self::OutOfFold => LeftOut::OfFold.score_name(),
            Self::Training(_) => "training score",
            Self::New => "score on new rows",
            Self::Overlapping => "score on overlapping rows",
            Self::Unknown => "score on unverified rows",
        }
    }

    /// One sentence that says where the scores come from.
    pub fn statement(&self) -> String {
        let source = match self {
            Self::OutOfBag => "out-of-bag scores",
            Self::OutOfFold => "cross-validated scores",
            Self::Training(_) => "training scores, which say little about new rows",
            Self::New => "scores on new rows",
            Self::Overlapping => "scores on rows that overlap the training table",
            Self::Unknown => "scores on rows whose relation to the training table is unknown",
        };
        format!("These are {source}.")
    }

    pub(super) fn explanation(&self) -> String {
        match self {
            Self::OutOfBag => {
                "This is the training table, so each row is judged only by the trees that never drew it. \
                That estimates how the model does on new rows like these."
                    .into()
            }
            Self::OutOfFold => {
                "This is the training table, so each row is judged only by the trees that left out its fold. \
                That estimates how the model does on new rows like these."
                    .into()
            }
            Self::Training(absence) => format!(
                "The model learnt from these very rows, and there is {}. \
                To judge the model, make a report on rows that it has not seen.",
                printable(absence)
            ),
            Self::New => "The model was not trained on these rows.".into(),
            Self::Overlapping => "The model has seen some of the answers, so expect less on new rows.".into(),
            Self::Unknown => "The model's trees come from different tables, or the rows are too few or alike to tell. \
                If it learnt from these rows, expect less on new ones."
                .into(),
        }
    }

    /// For a page on the training table that leads with the scores which the model kept.
    pub(super) fn explanation_after(&self, division: Division) -> String {
        let rest = match self {
            Self::OutOfBag if division.is_by_time => "out of bag. They say little about later rows",
            Self::OutOfBag => "out of bag, on the whole training table",
            Self::OutOfFold => "out of fold, on the whole training table",
            _ => "of the training rows, and say little about new ones",
        };
        format!("In training, a test fit had {}. The other scores are {rest}.", describe_division(division))
    }

    /// The label beside each scored section, so that an excerpt still says which rows were scored.
    pub(super) fn tag(&self) -> &'static str {
        match self {
            Self::OutOfBag => LeftOut::OfBag.adverb(),
            Self::OutOfFold => LeftOut::OfFold.adverb(),
            Self::Training(_) => "training rows",
            Self::New => "new rows",
            Self::Overlapping => "overlapping rows",
            Self::Unknown => "unverified rows",
        }
    }

    pub(super) fn holds_for_new_rows(&self) -> bool {
        matches!(self, Self::OutOfBag | Self::OutOfFold | Self::New)
    }
}
