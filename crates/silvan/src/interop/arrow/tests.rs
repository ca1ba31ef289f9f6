use arrow_array::types::{Float64Type, Int8Type, Int32Type};
use arrow_array::*;

use super::*;
use crate::{Algorithm, Dataset, Run, Settings};

fn numbers(array: &dyn Array) -> (Vec<Option<f64>>, Unit) {
    let Ok(Column::Numeric { values, unit }) = Column::from_arrow(array) else { panic!("not numeric") };
    (values.iter().map(|value| Some(value).filter(|value| !value.is_nan())).collect(), unit)
}

/// The cells, with `-` for a missing one.
fn categories(array: &dyn Array) -> String {
    let Ok(Column::Categorical { codes, levels }) = Column::from_arrow(array) else { panic!("not categorical") };
    Vec::from_iter(codes.iter().map(|&code| levels.get(code as usize).map_or("-", String::as_str))).join(" ")
}

fn address(column: &Column) -> *const () {
    match column {
        Column::Numeric { values: Floats::F32(values), .. } => values.as_ptr().cast(),
        Column::Numeric { values: Floats::F64(values), .. } => values.as_ptr().cast(),
        Column::Categorical { codes, .. } => codes.as_ptr().cast(),
    }
}

#[test]
fn floats_and_keys_without_nulls_are_borrowed_even_from_a_slice() {
    let wide = Float64Array::from(vec![None, Some(1.0), Some(2.0), Some(3.0)]);
    let narrow = Float32Array::from(vec![0.0, 1.0, 2.0, 3.0]);
    let signed = DictionaryArray::<Int32Type>::from_iter(["a", "b", "a", "c"]);
    let unsigned = DictionaryArray::new(UInt32Array::from(vec![2, 0, 1, 0]), signed.values().clone());
    let starts: [*const (); 4] = [
        wide.values()[1..].as_ptr().cast(),
        narrow.values()[1..].as_ptr().cast(),
        signed.keys().values()[1..].as_ptr().cast(),
        unsigned.keys().values()[1..].as_ptr().cast(),
    ];
    let arrays: [ArrayRef; 4] = [Arc::new(wide), Arc::new(narrow), Arc::new(signed), Arc::new(unsigned)];
    let batch = RecordBatch::try_from_iter(["a", "b", "c", "d"].into_iter().zip(arrays)).unwrap().slice(1, 2);
    let table = Table::from_arrow(&batch).unwrap();
    assert_eq!(table.rows(), 2);
    assert_eq!([0, 1, 2, 3].map(|position| address(&table.column(position).unwrap())), starts);
    assert_eq!(Target::values_from_arrow(batch.column(0)).unwrap().as_values().unwrap().as_ptr().cast(), starts[0]);
    assert_eq!([2, 3].map(|position| categories(batch.column(position))), ["b a", "a b"]);
}

#[test]
fn each_type_gives_its_number_and_unit_and_a_null_is_missing() {
    macro_rules! array {
        ($type:ty, $value:expr) => {
            <$type>::from(vec![None, Some($value), None])
        };
    }
    let day = Unit::Time.parse("2024-03-01").unwrap();
    let cases: [(&dyn Array, f64, Unit); 23] = [
        (&array!(Float32Array, 0.1), 0.1f32.into(), Unit::Number),
        (&array!(Float64Array, 0.1), 0.1, Unit::Number),
        (&array!(Int8Array, -3), -3.0, Unit::Number),
        (&array!(Int64Array, -1 << 40), -(2f64.powi(40)), Unit::Number),
        (&array!(UInt32Array, u32::MAX), 4_294_967_295.0, Unit::Number),
        (&array!(UInt64Array, 1 << 63), 2f64.powi(63), Unit::Number),
        (&array!(Decimal128Array, -1234).with_precision_and_scale(9, 2).unwrap(), -12.34, Unit::Number),
        (&array!(Decimal32Array, 12).with_precision_and_scale(5, -2).unwrap(), 1200.0, Unit::Number),
        (&array!(BooleanArray, true), 1.0, Unit::Boolean),
        (&array!(Date32Array, 19_783), day, Unit::Time),
        (&array!(Date64Array, 1_709_251_200_000), day, Unit::Time),
        (&array!(TimestampSecondArray, 1_709_251_200).with_timezone("+05:00"), day, Unit::Time),
        (&array!(TimestampMillisecondArray, 1_709_251_200_500), day + 0.5, Unit::Time),
        (&array!(TimestampMicrosecondArray, -1_500_000), -1.5, Unit::Time),
        (&array!(TimestampNanosecondArray, 1_709_251_200_000_000_000), day, Unit::Time),
        (&array!(Time32SecondArray, 90), 90.0, Unit::Time),
        (&array!(Time32MillisecondArray, 90), 0.09, Unit::Time),
        (&array!(Time64MicrosecondArray, 90), 9e-5, Unit::Time),
        (&array!(Time64NanosecondArray, 90), 9e-8, Unit::Time),
        (&array!(DurationSecondArray, -90), -90.0, Unit::Duration),
        (&array!(DurationMillisecondArray, 90), 0.09, Unit::Duration),
        (&array!(DurationMicrosecondArray, 90), 9e-5, Unit::Duration),
        (&array!(DurationNanosecondArray, 90), 9e-8, Unit::Duration),
    ];
    for (array, value, unit) in cases {
        assert_eq!(numbers(&array.slice(1, 2)), (vec![Some(value), None], unit), "{}", array.data_type());
    }
    assert_eq!(numbers(&NullArray::new(2)).0, [None, None]);
}

#[test]
fn strings_and_dictionaries_are_categories() {
    let cells = vec![Some("x"), Some("b"), None, Some("a"), Some("b")];
    let arrays: [&dyn Array; 5] = [
        &StringArray::from(cells.clone()),
        &LargeStringArray::from(cells.clone()),
        &StringViewArray::from(cells.clone()),
        &DictionaryArray::<Int8Type>::from_iter(cells.clone()),
        &DictionaryArray::<Int32Type>::from_iter(cells.clone()),
    ];
    assert_eq!(arrays.map(|array| categories(&array.slice(1, 4))), ["b - a b"; 5]);

    let with_values = |values: ArrayRef| DictionaryArray::new(Int32Array::from(vec![4, 2, 1, 3]), values);
    assert_eq!(categories(&with_values(Arc::new(StringArray::from(cells)))), "b - b a");
    let ids = Int64Array::from_iter_values((0..5).map(|id| (1 << 53) + id));
    assert!(categories(&with_values(Arc::new(ids))).ends_with("9007199254740993 9007199254740995"));
    assert_eq!(categories(&DictionaryArray::<Int8Type>::from_iter([None::<&str>; 2])), "- -");
}

#[test]
fn labels_keep_their_kind() {
    let classes = |array: &dyn Array| {
        let classes = Target::classes_from_arrow(array).unwrap().output().classes.clone().unwrap();
        (classes.kind(), classes.labels().join(" "))
    };
    assert_eq!(classes(&Int16Array::from(vec![10, 9, 10])), (LabelKind::Integer, "9 10".into()));
    assert_eq!(classes(&Float64Array::from(vec![0.5, -1.0])), (LabelKind::Real, "-1 0.5".into()));
    assert_eq!(classes(&BooleanArray::from(vec![true, false])), (LabelKind::Boolean, "false true".into()));
    let with_unused = DictionaryArray::<Int8Type>::from_iter(["unused", "yes", "no"]).slice(1, 2);
    assert_eq!(classes(&with_unused), (LabelKind::Text, "no yes".into()));
}

#[test]
fn what_cannot_be_read_is_refused_by_name() {
    let list: ArrayRef = Arc::new(ListArray::from_iter_primitive::<Int8Type, _, _>([Some([Some(1)])]));
    let batch = RecordBatch::try_from_iter([("tags", list)]).unwrap();
    let with_null = Int8Array::from(vec![Some(1), None]);
    for (error, part) in [
        (Table::from_arrow(&batch).unwrap_err(), "column `tags` holds List"),
        (Target::classes_from_arrow(&with_null).unwrap_err(), "no label in row 1"),
        (Target::values_from_arrow(&with_null).unwrap_err(), "in row 1"),
        (Target::values_from_arrow(&StringArray::from(vec!["1"])).unwrap_err(), "holds Utf8"),
    ] {
        assert!(error.to_string().contains(part), "{error}");
    }
}

#[test]
fn a_batch_gives_the_model_of_its_columns_and_gets_arrays_back() {
    let sizes = [Some(1.0), None, Some(8.0), Some(9.0)];
    let colours = [Some("red"), Some("red"), None, Some("blue")];
    let arrays: [ArrayRef; 2] = [Arc::new(Float64Array::from_iter(sizes)), Arc::new(StringArray::from_iter(colours))];
    let batch = RecordBatch::try_from_iter(["size", "colour"].into_iter().zip(arrays)).unwrap();
    let table = Table::from_arrow(&batch).unwrap();
    let fit = |table: &Table, target: Result<Target>| {
        let data = Dataset::new(table.borrowed(), target.unwrap()).unwrap();
        Settings::new(Algorithm::Tree).fit(&data, Run::new()).unwrap()
    };

    let labels = StringArray::from(vec!["no", "no", "yes", "yes"]);
    let model = fit(&table, Target::classes_from_arrow(&labels));
    let columns = vec![Column::numbers(vec![1.0, f64::NAN, 8.0, 9.0]), Column::text(colours)];
    let plain = Table::from_columns(columns).unwrap().named(["size", "colour"]).unwrap();
    assert_eq!(model, fit(&plain, Target::text(labels.iter().flatten())));
    let predictions = model.predict(&table, Run::new()).unwrap();
    assert_eq!(predictions.to_arrow(0).unwrap().as_string(), &labels);
    assert!(predictions.to_arrow(1).is_err());

    let model = fit(&table, Target::values_from_arrow(&Int32Array::from(vec![1, 2, 3, 4])));
    let predicted = model.predict(&table, Run::new()).unwrap().to_arrow(0).unwrap();
    assert_eq!(predicted.as_primitive::<Float64Type>().values(), &[1.0, 2.0, 3.0, 4.0]);
}
