//! Format 2: tagged sections, so that adding one breaks no file. Once released, a section's layout never changes.

mod held_out;
mod imputer;
mod isolation;
mod names;
mod notations;
mod profile;
mod residuals;
mod sections;
mod selection;
mod sum;
mod summaries;
mod survival;
mod tuning;

use std::sync::Arc;

use serde::de::DeserializeOwned;

use held_out::StoredHeldOut;
pub(super) use imputer::{decode_imputer, encode_imputer};
use isolation::StoredIsolation;
use names::Word;
use notations::StoredNotations;
use profile::{StoredCombiner, StoredOutput, StoredSchema, StoredValue};
use residuals::StoredResiduals;
use sections::{Sections, Tag, write_section};
use selection::{StoredLossCurves, StoredSelection};
use sum::{StoredFolds, StoredSum};
use summaries::StoredSummaries;
use survival::{StoredEvents, StoredSurvival, restore_events};
use tuning::StoredTunings;

use super::assemble::Parts;
use super::encoding::{
    LeafKind, Packed, SharedOrders, StoredBags, StoredCalibration, StoredOrders, StoredRows, StoredTrees,
};
use crate::data::MissingShares;
use crate::model::{Calibration, Decision, Model, Profile};
use crate::sample::Sampler;
use crate::{Error, Result};

const FEATURES: Tag = b"FEAT";
/// The share of each feature that was missing in training.
const MISSING: Tag = b"miss";
/// How the training table was written.
const NOTATIONS: Tag = b"READ";
/// Whether an unseen level counts as a missing value.
const UNSEEN: Tag = b"UNSN";
const OUTPUTS: Tag = b"OUTP";
/// The algorithm, the kind of tree and the criterion.
const LEARNER: Tag = b"LERN";
const COMBINER: Tag = b"COMB";
/// The link and the base scores of a sum.
const SUM: Tag = b"SUMS";
/// The size of an isolation forest's samples, and its threshold.
const ISOLATION: Tag = b"ISOL";
/// The positive class and its threshold.
const DECISION: Tag = b"DECI";
/// The kind of each tree's leaves.
const LEAVES: Tag = b"LEAF";
const TREES: Tag = b"TREE";
/// Where the batches of the trees begin.
const BATCHES: Tag = b"btch";
/// The orders of levels that trees share.
const ORDERS: Tag = b"ORDR";
const ROWS: Tag = b"ROWS";
/// The version of the sampler, and what it draws from.
const BAGS: Tag = b"BAGS";
const FOLDS: Tag = b"FOLD";
const CALIBRATION: Tag = b"CALI";
/// The calibration of a sum.
const RESIDUALS: Tag = b"RESI";
const TUNING: Tag = b"TUNE";
/// The training times of a survival model.
const SURVIVAL: Tag = b"SURV";
/// The events in its leaves.
const EVENTS: Tag = b"EVNT";
const SETTINGS: Tag = b"sett";
/// What guessing answers.
const PRIOR: Tag = b"prio";
/// A summary of each feature, for finding drift.
const SUMMARIES: Tag = b"dist";
const HELD_OUT: Tag = b"held";
const SELECTION: Tag = b"sele";
const LOSS_CURVES: Tag = b"loss";
/// It makes the file that of an imputer.
const IMPUTER: Tag = b"IMPU";
const KNOWN: &[Tag] = &[
    IMPUTER,
    FEATURES,
    MISSING,
    NOTATIONS,
    UNSEEN,
    OUTPUTS,
    LEARNER,
    COMBINER,
    SUM,
    ISOLATION,
    DECISION,
    LEAVES,
    TREES,
    BATCHES,
    ORDERS,
    ROWS,
    BAGS,
    FOLDS,
    CALIBRATION,
    RESIDUALS,
    TUNING,
    SURVIVAL,
    EVENTS,
    SETTINGS,
    PRIOR,
    SUMMARIES,
    HELD_OUT,
    SELECTION,
    LOSS_CURVES,
];

/// Appends the sections to `file`.
pub(super) fn encode(model: &Model, file: &mut Vec<u8>) -> Result<()> {
    let Profile { schema, outputs, algorithm, base, criterion, combiner, decision, settings, survival } =
        &*model.profile;
    let outputs: Vec<_> = outputs.iter().map(StoredOutput::new).collect();
    let settings: Vec<_> = settings.iter().map(|(name, value)| (name, StoredValue::from(value.clone()))).collect();
    let leaf_kinds: Vec<Word> = model.trees().map(|tree| LeafKind::of(tree).into()).collect();
    write_section(file, FEATURES, &Packed::new(&StoredSchema::new(schema))?)?;
    if let Some(shares) = schema.missing_shares() {
        write_section(file, MISSING, &Packed::new(&shares.listed)?)?;
    }
    if !schema.notations().is_empty() {
        write_section(file, NOTATIONS, &Packed::new(&StoredNotations::new(schema.notations()))?)?;
    }
    if schema.unseen_is_missing() && schema.has_levels() {
        write_section(file, UNSEEN, &true)?;
    }
    write_section(file, OUTPUTS, &Packed::new(&outputs)?)?;
    write_section(file, LEARNER, &[Word::from(*algorithm), Word::from(*base), Word::from(*criterion)])?;
    write_section(file, COMBINER, &StoredCombiner::new(combiner))?;
    if let Some(sum) = combiner.as_sum() {
        write_section(file, SUM, &StoredSum::new(sum))?;
    }
    if let Some(survival) = survival {
        write_section(file, SURVIVAL, &StoredSurvival::new(survival)?)?;
        write_section(file, EVENTS, &StoredEvents::new(model)?)?;
    }
    if let Some(isolation) = combiner.as_isolation() {
        write_section(file, ISOLATION, &StoredIsolation::new(isolation))?;
    }
    write_section(file, DECISION, &(decision.positive, decision.threshold))?;
    write_section(file, SETTINGS, &Packed::new(&settings)?)?;
    if let Some(origin) = &model.origin {
        write_section(file, ROWS, &StoredRows::new(origin)?)?;
        if let Some(bagging) = &origin.bagging {
            write_section(file, BAGS, &(Sampler::VERSION, StoredBags::new(bagging)?))?;
        }
        if let Some(folds) = &origin.folds {
            write_section(file, FOLDS, &StoredFolds::new(folds)?)?;
        }
        if let Some(prior) = &origin.prior {
            write_section(file, PRIOR, prior)?;
        }
        if let Some(summaries) = &origin.summaries {
            write_section(file, SUMMARIES, &Packed::new(&StoredSummaries::new(summaries))?)?;
        }
    }
    if let Some(scores) = model.held_out() {
        write_section(file, HELD_OUT, &StoredHeldOut::new(scores))?;
    }
    if let Some(selection) = model.selection() {
        write_section(file, SELECTION, &StoredSelection::new(selection))?;
    }
    if let Some(curves) = model.loss_curves() {
        write_section(file, LOSS_CURVES, &StoredLossCurves::new(curves))?;
    }
    match model.calibration.as_deref() {
        Some(Calibration::Depths(depths)) => {
            write_section(file, CALIBRATION, &(StoredCalibration::new(depths), depths.counts_rows))?
        }
        Some(Calibration::Residuals(residuals)) => write_section(file, RESIDUALS, &StoredResiduals::new(residuals))?,
        None => {}
    }
    if let Some(tunings) = StoredTunings::new(model) {
        write_section(file, TUNING, &Packed::new(&tunings)?)?;
    }
    let shared = SharedOrders::of(model);
    if let Some(orders) = StoredOrders::new(&shared)? {
        write_section(file, ORDERS, &orders)?;
    }
    write_section(file, LEAVES, &Packed::new(&leaf_kinds)?)?;
    let (trees, borders) = StoredTrees::new(model, &shared)?;
    if !borders.is_empty() {
        write_section(file, BATCHES, &borders)?;
    }
    write_section(file, TREES, &trees)
}

pub(super) fn decode(bytes: &[u8]) -> Result<Model> {
    let sections = Sections::split(bytes, KNOWN)?;
    if sections.has(IMPUTER) { Err(Error::HoldsImputer) } else { decode_sections(&sections) }
}

fn decode_sections(sections: &Sections) -> Result<Model> {
    let bags = match sections.optional(BAGS)? {
        None => None,
        Some((Sampler::VERSION, bags)) => Some(bags),
        Some((version, _)) => return Err(Error::NewerContent(format!("sampler {version}"))),
    };
    let parts = Parts {
        profile: read_profile(sections)?,
        trees: sections.required(TREES)?,
        borders: sections.optional(BATCHES)?.unwrap_or_default(),
        orders: sections.optional(ORDERS)?.map_or(Ok(Vec::new()), StoredOrders::checked)?,
        rows: sections.optional(ROWS)?,
        bags,
        folds: sections.optional(FOLDS)?.map(StoredFolds::checked).transpose()?,
        prior: sections.optional(PRIOR)?,
        calibration: sections.optional(CALIBRATION)?,
    };
    let leaf_kinds: Vec<Word> = unpack(sections, LEAVES)?;
    let leaf_kind =
        |tree: usize| leaf_kinds.get(tree).ok_or(Error::DamagedModel("an array has the wrong length"))?.try_into();
    let tunings = sections.optional::<Packed>(TUNING)?;
    let mut model = parts.assemble(leaf_kind, |profile, trees| {
        restore_events(sections.optional(EVENTS)?, profile, trees, tunings.is_some())?;
        let Some(packed) = tunings else { return Ok(()) };
        let mut tunings = packed.unpack::<StoredTunings>()?.restore(profile)?;
        let given = trees.iter_mut().zip(&mut tunings).map(|(tree, tuning)| tree.tuning = tuning).count();
        super::check(given == trees.len() && tunings.next().is_none(), "its tuning is malformed")
    })?;
    if let Some(stored) = sections.optional::<StoredResiduals>(RESIDUALS)? {
        model.calibration = Some(Arc::new(stored.checked(&model)?));
    }
    if let Some(packed) = sections.optional::<Packed>(SUMMARIES)? {
        packed.unpack::<StoredSummaries>()?.restore_into(&mut model)?;
    }
    let held_out = sections.optional::<StoredHeldOut>(HELD_OUT)?.map(|stored| stored.checked(&model.profile));
    Ok(Model {
        held_out: held_out.transpose()?.map(Arc::new),
        selection: sections.optional(SELECTION)?.map(StoredSelection::checked).transpose()?.map(Arc::new),
        loss_curves: sections.optional(LOSS_CURVES)?.map(StoredLossCurves::checked).transpose()?.map(Arc::new),
        ..model
    })
}

fn read_profile(sections: &Sections) -> Result<Profile> {
    let outputs: Vec<StoredOutput> = unpack(sections, OUTPUTS)?;
    let [algorithm, base, criterion]: &[Word; 3] = &sections.required(LEARNER)?;
    let (positive, threshold) = sections.required(DECISION)?;
    let settings: Vec<(String, StoredValue)> = match sections.optional::<Packed>(SETTINGS)? {
        Some(packed) => packed.unpack()?,
        None => Vec::new(),
    };
    let missing = sections.optional::<Packed>(MISSING)?.map(|packed| packed.unpack()).transpose()?;
    let missing_shares = missing.map(|listed| MissingShares { listed });
    let mut schema = unpack::<StoredSchema>(sections, FEATURES)?.restore()?.with_missing_shares(missing_shares);
    if let Some(packed) = sections.optional::<Packed>(NOTATIONS)? {
        let notations = packed.unpack::<StoredNotations>()?.restore(schema.width())?;
        schema = schema.with_notations(notations);
    }
    if sections.optional(UNSEEN)? == Some(true) {
        schema = schema.with_unseen_as_missing();
    }
    Ok(Profile {
        schema,
        outputs: outputs.into_iter().map(StoredOutput::restore).collect::<Result<_>>()?,
        algorithm: algorithm.try_into()?,
        base: base.try_into()?,
        criterion: criterion.try_into()?,
        combiner: sections.required::<StoredCombiner>(COMBINER)?.restore(sections)?,
        decision: Decision { positive, threshold },
        settings: settings.into_iter().map(|(name, value)| (name, value.into())).collect(),
        survival: sections.optional(SURVIVAL)?.map(StoredSurvival::checked).transpose()?.map(Arc::new),
    })
}

fn unpack<T: DeserializeOwned>(sections: &Sections, tag: Tag) -> Result<T> {
    sections.required::<Packed>(tag)?.unpack()
}
