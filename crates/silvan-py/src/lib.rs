//! `silvan._native`: the glue between Python and the engine. `python/silvan/_native.pyi` gives its types.

mod boosting;
mod call;
mod columns;
mod comparison;
mod compressed;
mod data;
mod exchange;
mod explain;
mod files;
mod grafting;
mod imputer;
mod isolation;
mod loading;
mod model;
mod nodes;
mod notation;
mod proximity;
mod selection;
mod settings;
mod shares;
mod survival;
mod viewing;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::boosting::{
        add_round, boosted_dependence, boosted_nodes, classes_of_scores, predict_scores, predictions_of_scores,
    };
    #[pymodule_export]
    use crate::columns::{
        concerns, is_from_format_1, judge_levels, judge_text, levels, missing_spellings, missing_values,
        noted_features, period_starts, read_text, read_text_for, spell_values, spelled_values, text_examples,
    };
    #[pymodule_export]
    use crate::comparison::{are_class_numbers, compare};
    #[pymodule_export]
    use crate::compressed::{from_parts, to_parts};
    #[pymodule_export]
    use crate::data::hold_out;
    #[pymodule_export]
    use crate::exchange::{
        features_finer_than_float32, features_in_seconds, features_ruined_by_float32, features_with_parts,
        features_without_plain_thresholds, from_sklearn, left_out_of_exports, merge, to_onnx,
    };
    #[pymodule_export]
    use crate::explain::{
        answer_names, expected_value, oob_importance, partial_dependence, positive_class, predict_interval,
        predict_quantiles, shap_output, shap_slots, shap_values,
    };
    #[pymodule_export]
    use crate::files::read_file;
    #[pymodule_export]
    use crate::grafting::{Census, Top, grow_tops, take_census, why_not_grafted};
    #[pymodule_export]
    use crate::imputer::{Imputer, fit_imputer};
    #[pymodule_export]
    use crate::isolation::{isolation, path_lengths, with_outlier_threshold};
    #[pymodule_export]
    use crate::loading::load;
    #[pymodule_export]
    use crate::model::{Model, fit, from_bytes};
    #[pymodule_export]
    use crate::proximity::{neighbors, proximities};
    #[pymodule_export]
    use crate::settings::count_features;
    #[pymodule_export]
    use crate::shares::{complete, fit_share};
    #[pymodule_export]
    use crate::survival::{concordance, is_survival, learnt_durations, survival_curves, survival_times};
    #[pymodule_export]
    use crate::viewing::{diagnose, drift, report, write_tree};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const USUAL_DRAWN_DEPTH: usize = silvan_report::USUAL_DRAWN_DEPTH;

    /// Runs the `silvan` command, and returns its exit status.
    #[cfg(feature = "command")]
    #[pyo3::pyfunction]
    fn run_command(arguments: Vec<std::ffi::OsString>) -> u8 {
        silvan_cli::run(arguments)
    }
}
