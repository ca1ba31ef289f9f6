//! Models that earlier releases saved open as what they were, and answer as they did, bit for bit.

mod record;
mod tables;

use std::path::Path;

use silvan::{Model, Run};

/// Each folder of `released/`, and the number of models in it.
const FOLDERS: [(&str, usize); 1] = [("format1", 51)];

/// Compares every saved model with its record, after `prepare` has had it.
fn check_models(prepare: impl Fn(Model) -> Model) {
    for (folder, count) in FOLDERS {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/engine/released").join(folder);
        let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "silvan"));
        paths.sort();
        assert_eq!(paths.len(), count, "{folder:?}");
        for path in paths {
            let model = Model::load(&path, Run::new()).unwrap_or_else(|error| panic!("{path:?}: {error}"));
            let saved = std::fs::read_to_string(path.with_extension("txt")).unwrap();
            let saved: Vec<&str> = saved.lines().collect();
            let found = record::describe(&prepare(model), saved[0].strip_prefix("data: ").unwrap());
            found.iter().zip(&saved).for_each(|(found, saved)| assert_eq!(found, saved, "{path:?}"));
            assert_eq!(found, saved, "{path:?}");
        }
    }
}

#[test]
fn saved_models_answer_as_they_did() {
    check_models(|model| model);
}

#[test]
fn saved_models_answer_as_they_did_after_being_saved_again() {
    check_models(|model| Model::from_bytes(&model.to_bytes(Run::new()).unwrap(), Run::new()).unwrap());
}
