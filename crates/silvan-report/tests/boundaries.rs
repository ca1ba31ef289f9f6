//! Decision boundaries, read back from their SVG.

use silvan::data::Unit;
use silvan::{Algorithm, Column, Dataset, Run, Settings, Table, Target};
use silvan_report::Boundary;

fn plot(settings: Settings, data: &Dataset) -> String {
    let model = settings.fit(data, Run::new()).unwrap();
    Boundary::of(&model).unwrap().plot(data.table(), data.targets().first(), Run::new()).unwrap().svg()
}

/// Each point's own colour, and that of the map beneath it.
fn colours(svg: &str) -> Vec<[String; 2]> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let numbers = |text: &str| -> Vec<f64> {
        text.split(|letter: char| letter != '.' && !letter.is_ascii_digit()).filter_map(|at| at.parse().ok()).collect()
    };
    let map = document.descendants().find(|node| node.has_attribute("shape-rendering")).unwrap();
    let [left, top, side, ..] = numbers(map.attribute("transform").unwrap())[..] else { panic!("no place") };
    let paths = map.children().filter_map(|path| Some((path.attribute("stroke")?, numbers(path.attribute("d")?))));
    let paths = Vec::from_iter(paths);
    let points = document.descendants().find(|node| node.has_tag_name("circle")).unwrap().parent().unwrap();
    let of_point = |point: roxmltree::Node| {
        let [x, y] =
            [("cx", left), ("cy", top)].map(|(key, start)| (numbers(point.attribute(key).unwrap())[0] - start) / side);
        let covers = |run: &[f64]| run[1] == y.floor() && (run[0]..run[0] + run[2]).contains(&x);
        let beneath = paths.iter().find(|path| path.1.chunks(3).any(covers)).unwrap().0;
        [point.attribute("fill").unwrap(), beneath].map(String::from)
    };
    points.children().filter(|node| node.is_element()).map(of_point).collect()
}

/// Every pair of three values and a missing one, each several times, in columns of each kind.
fn columns(step: usize) -> [Column<'static>; 4] {
    let cells = move || (0..48).map(move |row| Some(row / step % 4).filter(|&value| value < 3));
    let numbers = |unit, of: fn(f64) -> f64| Column::Numeric {
        values: Vec::from_iter(cells().map(|value| value.map_or(f64::NAN, |value| of(value as f64)))).into(),
        unit,
    };
    [
        numbers(Unit::Number, |value| -1e6 * value),
        numbers(Unit::Time, |value| 1.7e9 + 864_000.0 * value),
        numbers(Unit::Duration, |value| 1e-3 * value),
        Column::text(cells().map(|value| Some(["z", "<a>", "m"][value?]))),
    ]
}

#[test]
fn a_tree_that_fits_its_rows_puts_each_point_on_its_own_colour() {
    let answers = || (0..48).map(|row| (row % 4 + 2 * (row / 4 % 4)) % 3);
    for (x, y) in columns(1).into_iter().zip(columns(4).into_iter().rev()) {
        let table = Table::from_columns(vec![x, y]).unwrap();
        let values = Target::values(Vec::from_iter(answers().map(|answer| answer as f64)));
        let svg = plot(Settings::new(Algorithm::Tree), &Dataset::new(table.clone(), values.unwrap()).unwrap());
        let pairs = colours(&svg);
        assert!(pairs.len() == 48 && pairs.iter().all(|[own, beneath]| own == beneath), "{pairs:?}");
        assert_eq!(svg.matches(">missing<").count(), 2);

        let classes = Dataset::new(table, Target::integers(answers()).unwrap()).unwrap();
        let mut pairs = colours(&plot(Settings::new(Algorithm::Tree), &classes));
        pairs.sort();
        pairs.dedup();
        assert_eq!(pairs, [["#0072b2", "#8dc0dd"], ["#009e73", "#8dd4c0"], ["#e69f00", "#f4d48d"]]);
    }
}

#[test]
fn a_large_table_is_thinned_and_keeps_its_rare_class() {
    let cells = Vec::from_iter((0..100_000).map(|cell| f64::from(cell * 7919 % 10_007)));
    let class = |(row, cells): (usize, &[f64])| if row % 10_000 == 5 { 2 } else { i64::from(cells[0] > cells[1]) };
    let target = Target::integers(cells.chunks(2).enumerate().map(class)).unwrap();
    let data = Dataset::new(Table::from_rows(&cells, 2).unwrap(), target).unwrap();
    let svg = plot(Settings::default().trees(3).max_depth(5), &data);
    assert!(svg.len() < 150_000 && svg.contains("out of 50,000 rows"), "{}", svg.len());
    assert_eq!(colours(&svg).iter().filter(|pair| pair[0] == "#009e73").count(), 5);
}

#[test]
fn many_categories_and_classes_and_odd_columns_are_drawn() {
    let ids = Vec::from_iter((0..300).map(|row| format!("id{}", row % 30)));
    let target = || Target::integers((0..300).map(|row| row % 15)).unwrap();
    for other in [f64::NAN, 7.0] {
        let columns = vec![Column::text(ids.iter().map(|id| Some(&**id))), Column::numbers(vec![other; 300])];
        let data = Dataset::new(Table::from_columns(columns).unwrap(), target()).unwrap();
        let svg = plot(Settings::new(Algorithm::Tree), &data);
        assert!(svg.contains(">11 others<") && svg.contains(">any other<") && !svg.contains("NaN"));
        assert_eq!(colours(&svg).len(), 300);
    }
}

#[test]
fn other_widths_and_lengths_are_refused() {
    let data = |width| {
        Dataset::new(Table::from_rows(vec![0.0; 6], width).unwrap(), Target::values(vec![0.0; 6 / width]).unwrap())
    };
    let [one, two, three] = [1, 2, 3].map(|width| data(width).unwrap());
    let fit = |data| Settings::new(Algorithm::Tree).fit(data, Run::new()).unwrap();
    assert!(Boundary::of(&fit(&one)).is_err_and(|error| error.to_string().ends_with("has 1 (x0)")));
    let model = fit(&two);
    let boundary = Boundary::of(&model).unwrap();
    assert!(boundary.plot(three.table(), None, Run::new()).is_err());
    assert!(boundary.plot(two.table(), three.targets().first(), Run::new()).is_err());
    assert!(boundary.plot(&two.table().select(&[]).unwrap(), None, Run::new()).is_ok());
}
