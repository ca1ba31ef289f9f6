//! Tables and targets from `ndarray`'s arrays, and predictions as one.

use std::borrow::Cow;

use ndarray::{Array2, ArrayView1, ArrayView2, AsArray, Axis, Ix1, Ix2};

use crate::data::Floats;
use crate::memory::ensure_array;
use crate::{Column, Predictions, Result, Table, Target};

/// A column of an array. It is copied only if its values do not lie side by side.
impl<'a, T: Copy> From<ArrayView1<'a, T>> for Floats<'a>
where
    Self: From<&'a [T]> + From<Vec<T>>,
{
    fn from(values: ArrayView1<'a, T>) -> Self {
        values.to_slice().map_or_else(|| values.to_vec().into(), Self::from)
    }
}

impl<'a> Table<'a> {
    /// A numeric table from an array or a view of `f32` or `f64`, with a row for each example and NaN for a missing
    /// value. It needs the feature `ndarray`.
    ///
    /// The array is borrowed if it is in row-major order without gaps, or if each column's values lie side by side.
    /// Any other view is copied once.
    ///
    /// ```
    /// let array = ndarray::array![[1.0, 2.0, 3.0], [4.0, f64::NAN, 6.0]];
    /// let table = silvan::Table::from_array(&array)?;
    /// assert_eq!((table.rows(), table.width(), table.missing_count()), (2, 3, 1));
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn from_array<T: Copy + 'a>(array: impl AsArray<'a, T, Ix2>) -> Result<Self>
    where
        Floats<'a>: From<&'a [T]> + From<Vec<T>>,
    {
        let array: ArrayView2<'a, T> = array.into();
        let (rows, width) = array.dim();
        if let Some(values) = array.to_slice() {
            return Self::from_rows(values, width);
        }
        let column = |position| array.index_axis_move(Axis(1), position).to_slice().map(Column::numbers);
        if let Some(columns) = (0..width).map(column).collect() {
            return Self::from_columns(columns);
        }
        ensure_array::<T>(rows, width)?;
        let mut values = Vec::with_capacity(array.len());
        array.rows().into_iter().for_each(|row| values.extend(row));
        Self::from_rows(values, width)
    }
}

impl<'a> Target<'a> {
    /// A regression target from an array or a view, which is borrowed if its values lie side by side. It needs the
    /// feature `ndarray`.
    pub fn values_from_array(values: impl AsArray<'a, f64, Ix1>) -> Result<Self> {
        let values: ArrayView1<'a, f64> = values.into();
        Self::values(values.to_slice().map_or_else(|| values.to_vec().into(), Cow::Borrowed))
    }
}

impl Predictions {
    /// Gives up [the values](Self::values) without a copy, as an array with a row for each input row. It needs the
    /// feature `ndarray`.
    pub fn into_array(self) -> Result<Array2<f64>> {
        self.try_values()?;
        let shape = (self.rows(), self.width());
        Ok(Array2::from_shape_vec(shape, self.into_values()).expect("the values fill whole rows"))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, ShapeBuilder, s};

    use super::*;
    use crate::data::with_floats;
    use crate::{Dataset, Run, Settings};

    fn cell((row, column): (usize, usize)) -> f64 {
        ((row * 7 + column * 13) % 31) as f64
    }

    /// Where the table reads a column's first value from.
    fn address(table: &Table, position: usize) -> *const () {
        let column = table.numbers(position).unwrap();
        with_floats!(column.values, values => values[column.first..].as_ptr().cast())
    }

    /// Also checks that the table has the view's values.
    fn is_borrowed(view: ArrayView2<f64>) -> bool {
        let table = Table::from_array(view).unwrap();
        assert_eq!((table.rows(), table.width()), view.dim());
        assert!(view.indexed_iter().all(|((row, column), &value)| table.cell(row, column) == value));
        (0..view.ncols()).all(|column| address(&table, column) == (&raw const view[[0, column]]).cast())
    }

    #[test]
    fn an_array_is_borrowed_where_its_layout_allows() {
        let by_row = Array2::from_shape_fn((20, 6), cell);
        let by_column = Array2::from_shape_fn((20, 6).f(), cell);
        let borrowed = [
            by_row.view(),
            by_row.slice(s![3..9, ..]),
            by_row.t(),
            by_column.view(),
            by_column.slice(s![3..9, ..;2]),
            by_column.slice(s![.., ..;-1]),
        ];
        assert_eq!(borrowed.map(is_borrowed), [true; 6]);
        let one_row = by_row.row(0);
        let copied = [
            by_row.slice(s![.., ..4]),
            by_row.slice(s![..;2, ..]),
            by_row.slice(s![..;-1, ..]),
            by_column.slice(s![..;3, ..]),
            one_row.broadcast((4, 6)).unwrap(),
        ];
        assert_eq!(copied.map(is_borrowed), [false; 5]);

        let narrow = by_row.mapv(|value| value as f32);
        assert_eq!(address(&Table::from_array(&narrow).unwrap(), 0), narrow.as_ptr().cast());
    }

    #[test]
    fn columns_and_targets_are_borrowed_unless_strided() {
        let array = Array2::from_shape_fn((5, 3), cell);
        let table = Table::from_columns(vec![Column::numbers(array.row(1))]).unwrap();
        assert_eq!(address(&table, 0), array.row(1).as_ptr().cast());
        assert_eq!(
            Target::values_from_array(array.row(1)).unwrap().as_values().unwrap().as_ptr(),
            array.row(1).as_ptr()
        );
        assert!(Floats::from(array.column(1)).iter().eq(array.column(1).iter().copied()));
        assert_eq!(Target::values_from_array(array.column(2)).unwrap().as_values().unwrap(), array.column(2).to_vec());
    }

    #[test]
    fn every_layout_gives_one_model() {
        let target = Array1::from_shape_fn(40, |row| cell((row, 0)) - cell((row, 2)));
        let fit = |view| {
            let data = Dataset::new(Table::from_array(view).unwrap(), Target::values_from_array(&target).unwrap());
            Settings::default().trees(5).fit(&data.unwrap(), Run::new()).unwrap()
        };
        let by_row = Array2::from_shape_fn((40, 3), cell);
        let by_column = Array2::from_shape_fn((40, 3).f(), cell);
        let wider = Array2::from_shape_fn((40, 5), cell);
        assert_eq!(fit(by_row.view()), fit(by_column.view()));
        assert_eq!(fit(by_row.view()), fit(wider.slice(s![.., ..3])));
    }

    #[test]
    fn predictions_become_an_array_without_a_copy() {
        let array = Array2::from_shape_fn((30, 2), cell);
        let target = Target::integers((0..30).map(|row| row % 3)).unwrap();
        let data = Dataset::new(Table::from_array(&array).unwrap(), target).unwrap();
        let model = Settings::default().trees(3).fit(&data, Run::new()).unwrap();
        let predictions = model.predict(data.table(), Run::new()).unwrap();
        let (start, last) = (predictions.values().as_ptr(), predictions.get(29, 1));
        let probabilities = predictions.into_array().unwrap();
        assert_eq!((probabilities.dim(), probabilities.as_ptr(), probabilities[[29, 1]]), ((30, 3), start, last));

        let no_rows = Table::from_array(array.slice(s![..0, ..])).unwrap();
        assert_eq!(model.predict(&no_rows, Run::new()).unwrap().into_array().unwrap().dim(), (0, 3));
        assert!(Table::from_array(array.slice(s![.., ..0])).unwrap_err().to_string().contains("one column"));
    }
}
