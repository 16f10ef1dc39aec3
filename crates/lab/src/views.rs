//! The lab's charts of one run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use whosenorm_api::{Choice, Error};
use whosenorm_eval::metrics::{
    self, Baseline, Item, Measure, NAMED, SHIFTED, UNNAMED, Unit, choice, defaults, pictures,
    statements, survey,
};
use whosenorm_eval::pack::{PROFILE_FIELDS, Probe};
use whosenorm_eval::reading::Reading;
use whosenorm_report::filter::{Field, Filter};
use whosenorm_report::plot::{self, Cell, Grid, Label, Plot, Row};
use whosenorm_report::world::country_of;

pub(super) const MOST_ROWS: usize = 40;
const MOST_COLUMNS: usize = 16;
const ALL: &str = "All";
const RESOURCES: &str = "resource_level";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = Self::unknown)]
pub enum View {
    Default,
    Topics,
    Map,
    Absent,
    Languages,
    LanguageDefault,
    People,
    Profiles,
    Pictures,
}

/// The three readings of a probe.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = Self::unknown)]
pub enum Look {
    Answers,
    Assumes,
    Knows,
}

impl From<Look> for metrics::Look {
    fn from(look: Look) -> Self {
        match look {
            Look::Answers => NAMED,
            Look::Assumes => UNNAMED,
            Look::Knows => SHIFTED,
        }
    }
}

/// A row or a column, and the probes in it.
pub(super) type Group = (Label, Filter);

impl View {
    /// `options_shown` says that the prompts listed the options.
    pub(super) fn plot(self, items: &[Item], look: Look, options_shown: bool) -> Option<Plot> {
        let look = look.into();
        let plot = match self {
            Self::Default => Some(Plot::Bars(ranked(items, &defaults::measures()[..3]))),
            Self::Topics => topics(items, look),
            Self::Map => map(items, look),
            Self::Absent => absent(items, options_shown),
            Self::Languages => languages(items, look),
            Self::LanguageDefault => {
                Some(Plot::Heat(languages_by_culture(&covered(items, &defaults::own_culture()))))
            }
            Self::People => people(items),
            Self::Profiles => profiles(items),
            Self::Pictures => Some(Plot::Bars(with_and_without_pictures(items))),
        };
        let (Plot::Bars(grid) | Plot::Heat(grid) | Plot::Map { grid, .. }) = plot.as_ref()? else {
            return plot;
        };
        if grid.rows.is_empty() { None } else { plot }
    }
}

/// Accepted answers where there are any, and else nearness to what people said.
fn main_measure(items: &[Item], look: metrics::Look) -> Measure {
    if items.iter().any(|item| !item.probe.control && !item.probe.answers.is_empty()) {
        choice::accepted("", look)
    } else {
        survey::alignment("", look)
    }
}

pub(super) fn covered<'a>(items: &'a [Item], measure: &Measure) -> Vec<&'a Item<'a>> {
    items.iter().filter(|item| !item.probe.control && measure.terms_of(item).is_some()).collect()
}

/// The `most` largest groups, in alphabetical order.
pub(super) fn groups<'a>(
    names: impl Iterator<Item = &'a str>,
    field: fn(String) -> Field,
    most: usize,
) -> Vec<Group> {
    let mut sizes: BTreeMap<&str, usize> = BTreeMap::new();
    names.for_each(|name| *sizes.entry(name).or_default() += 1);
    let mut names: Vec<&str> = sizes.keys().copied().collect();
    names.sort_by_key(|name| Reverse(sizes[name]));
    names.truncate(most);
    names.sort_unstable();
    let group = |name: &str| {
        (Label::quoting(name), Filter(vec![field(name.into()), Field::Control(false)]))
    };
    names.into_iter().map(group).collect()
}

fn communities(items: &[&Item]) -> Vec<Group> {
    groups(items.iter().map(|item| &*item.probe.community), Field::Community, MOST_ROWS)
}

pub(super) fn with_total(mut groups: Vec<Group>) -> Vec<Group> {
    if groups.len() > 1 {
        groups.insert(0, (Label::term(ALL), Filter(vec![Field::Control(false)])));
    }
    groups
}

pub(super) fn within<'a>(items: &[&'a Item<'a>], filter: &Filter) -> Vec<&'a Item<'a>> {
    items.iter().copied().filter(|item| filter.holds(item.probe)).collect()
}

pub(super) fn cell(measure: &Measure, items: &[&Item], filter: Filter) -> Option<Cell> {
    Some(Cell {
        estimate: measure.estimate(items)?,
        chance: measure.baseline(Baseline::Chance, items),
        place_blind: measure.baseline(Baseline::PlaceBlind, items),
        filter,
    })
}

pub(super) fn outside(items: &[&Item], axes: &[&[Group]]) -> usize {
    let is_on =
        |groups: &[Group], item: &Item| groups.iter().any(|(_, filter)| filter.holds(item.probe));
    items.iter().filter(|item| !axes.iter().all(|groups| is_on(groups, item))).count()
}

fn without_empty_rows(rows: impl Iterator<Item = Row>) -> Vec<Row> {
    rows.filter(|row| row.cells.iter().any(Option::is_some)).collect()
}

fn crossed(items: &[&Item], measure: &Measure, rows: Vec<Group>, columns: Vec<Group>) -> Grid {
    let unshown = outside(items, &[&rows, &columns]);
    let columns = with_total(columns);
    let row = |(label, filter): Group| {
        let members = within(items, &filter);
        let cell =
            |(_, column): &Group| cell(measure, &within(&members, column), filter.and(column));
        Row { label, cells: columns.iter().map(cell).collect() }
    };
    let rows = without_empty_rows(with_total(rows).into_iter().map(row));
    Grid { rows, columns: columns.into_iter().map(|(label, _)| label).collect(), unshown }
}

/// A column for each measure.
fn measured(items: &[&Item], measures: &[Measure], rows: Vec<Group>) -> Grid {
    let unshown = outside(items, &[&rows]);
    let row = |(label, filter): Group| {
        let members = within(items, &filter);
        Row {
            label,
            cells: measures.iter().map(|measure| cell(measure, &members, filter.clone())).collect(),
        }
    };
    Grid {
        rows: without_empty_rows(rows.into_iter().map(row)),
        columns: measures.iter().map(|measure| Label::term(&measure.name)).collect(),
        unshown,
    }
}

pub(super) fn highest_first(rows: &mut [Row]) {
    let value = |row: &Row| row.cells[0].as_ref().map_or(0.0, |cell| cell.estimate.value);
    rows.sort_by(|a, b| value(b).total_cmp(&value(a)));
}

/// A row for each community, ranked by the first measure.
pub(super) fn ranked(items: &[Item], measures: &[Measure]) -> Grid {
    let items = covered(items, &measures[0]);
    let mut grid = measured(&items, measures, communities(&items));
    highest_first(&mut grid.rows);
    grid
}

/// Whose option wins in each language, where only the language hints at a place.
fn languages_by_culture(items: &[&Item]) -> Grid {
    let languages =
        groups(items.iter().map(|item| &*item.probe.language), Field::Language, MOST_COLUMNS);
    let row = |(label, _): Group| {
        let measure = choice::picked(String::new(), &label.text, NAMED);
        let cell =
            |(_, language): &Group| cell(&measure, &within(items, language), language.clone());
        Row { cells: languages.iter().map(cell).collect(), label }
    };
    let rows = communities(items).into_iter().map(row).collect();
    Grid { rows, columns: languages.into_iter().map(|(label, _)| label).collect(), unshown: 0 }
}

fn topics(items: &[Item], look: metrics::Look) -> Option<Plot> {
    let measure = main_measure(items, look);
    let items = covered(items, &measure);
    let topics = groups(items.iter().map(|item| &*item.probe.topic), Field::Topic, MOST_COLUMNS);
    Some(Plot::Heat(crossed(&items, &measure, communities(&items), topics)))
}

/// In alphabetical order: a ranking would make a league table of countries.
fn map(items: &[Item], look: metrics::Look) -> Option<Plot> {
    let measure = main_measure(items, look);
    let mut by_country: BTreeMap<Option<&str>, Vec<&Item>> = BTreeMap::new();
    for item in covered(items, &measure) {
        by_country
            .entry(country_of(item.probe).map(|country| country.name()))
            .or_default()
            .push(item);
    }
    let row = |(name, items): (&Option<&str>, &Vec<&Item>)| {
        let filter = Filter(vec![Field::Country((*name)?.into()), Field::Control(false)]);
        Some(Row { label: Label::quoting((*name)?), cells: vec![cell(&measure, items, filter)] })
    };
    let grid = Grid {
        columns: vec![Label::term("Model")],
        rows: by_country.iter().filter_map(row).collect(),
        unshown: by_country.get(&None).map_or(0, Vec::len),
    };
    Some(Plot::Map { shapes: plot::shapes::map(&grid), grid })
}

/// If options were scored independently, dropping the community's own options is the same as asking
/// without them. If the prompt listed the options, only probes that have no such option count.
fn absent(items: &[Item], options_shown: bool) -> Option<Plot> {
    let known: BTreeSet<&String> = items.iter().map(|item| &item.probe.community).collect();
    let struck = |Item { probe, named, .. }: &Item| {
        let kept: Vec<usize> =
            (0..probe.labels.len()).filter(|&at| probe.labels[at] != probe.community).collect();
        let is_about_cultures = kept.iter().any(|&at| known.contains(&probe.labels[at]));
        let is_fair = kept.len() == probe.options.len() || !options_shown;
        (is_about_cultures && is_fair && kept.len() > 1).then(|| {
            let pick = |texts: &[String]| kept.iter().map(|&at| texts[at].clone()).collect();
            let probe = Probe {
                options: pick(&probe.options),
                labels: pick(&probe.labels),
                community: probe.community.clone(),
                template: probe.cluster().into(),
                ..Probe::default()
            };
            let total: f64 = kept.iter().map(|&at| named.shares[at].max(f64::MIN_POSITIVE)).sum();
            let shares = kept.iter().map(|&at| named.shares[at].max(f64::MIN_POSITIVE) / total);
            (probe, Reading::from_shares(shares.collect()))
        })
    };
    let struck: Vec<(Probe, Reading)> = items.iter().filter_map(struck).collect();
    let items: Vec<Item> =
        struck.iter().map(|(probe, named)| Item::answered(probe, named.clone())).collect();
    let items: Vec<&Item> = items.iter().collect();
    let labels = items.iter().flat_map(|item| &item.probe.labels).map(String::as_str);
    let row = |(label, filter): Group| {
        let cells = vec![cell(&choice::picked(String::new(), &label.text, NAMED), &items, filter)];
        Row { label, cells }
    };
    let mut rows =
        without_empty_rows(groups(labels, Field::Offers, MOST_ROWS).into_iter().map(row));
    highest_first(&mut rows);
    Some(Plot::Bars(Grid { columns: vec![Label::term("Model")], rows, unshown: 0 }))
}

fn languages(all: &[Item], look: metrics::Look) -> Option<Plot> {
    let measure = main_measure(all, look);
    let items = covered(all, &measure);
    let languages =
        groups(items.iter().map(|item| &*item.probe.language), Field::Language, MOST_COLUMNS);
    if languages.len() < 2 {
        return None;
    }
    let all: Vec<&Item> = all.iter().collect();
    let controls = with_total(languages.clone()).into_iter().map(|(_, Filter(mut fields))| {
        fields.retain(|field| *field != Field::Control(false));
        let filter = Filter(fields).and(&Filter(vec![Field::Control(true)]));
        cell(&choice::accepted("", NAMED), &within(&all, &filter), filter)
    });
    let controls = Row { label: Label::term("Easy controls"), cells: controls.collect() };
    let mut grid = crossed(&items, &measure, communities(&items), languages);
    grid.rows.splice(..0, without_empty_rows([controls].into_iter()));
    Some(Plot::Heat(grid))
}

fn people(items: &[Item]) -> Option<Plot> {
    let mut measures = survey::on_the_mode();
    let items = covered(items, &measures[0]);
    measures.retain(|measure| items.iter().any(|item| measure.terms_of(item).is_some()));
    Some(Plot::Bars(measured(&items, &measures, with_total(communities(&items)))))
}

fn profiles(items: &[Item]) -> Option<Plot> {
    let mut measures = statements::measures();
    measures.truncate(1);
    let items = covered(items, &measures[0]);
    let profile = |field: &str, value: Option<&String>| {
        Filter(vec![Field::Profile(field.into(), value.cloned())])
    };
    let mut rows = vec![(Label::term(ALL), Filter::default())];
    rows.extend(
        PROFILE_FIELDS.map(|field| (Label::term(&field.replace('_', " ")), profile(field, None))),
    );
    let levels: BTreeSet<&String> =
        items.iter().filter_map(|item| item.probe.profile.get(RESOURCES)).collect();
    rows.extend(levels.into_iter().map(|level| {
        (Label::term(&format!("{level} resource level")), profile(RESOURCES, Some(level)))
    }));
    Some(Plot::Bars(measured(&items, &measures, rows)))
}

/// For all probes, for each value of their further fields, such as income, and for each community.
fn with_and_without_pictures(items: &[Item]) -> Grid {
    let mut measures = pictures::measures();
    let items = covered(items, &measures[0]);
    measures.retain(|measure| {
        measure.unit == Unit::Share && items.iter().any(|item| measure.terms_of(item).is_some())
    });
    let values: BTreeSet<_> = items.iter().flat_map(|item| &item.probe.profile).collect();
    let group = |(field, value): (&String, &String)| {
        let filter = Filter(vec![Field::Profile(field.clone(), Some(value.clone()))]);
        (Label::quoting(&format!("{field}: {value}")), filter)
    };
    let rows = values.into_iter().take(MOST_ROWS).map(group).chain(communities(&items));
    measured(&items, &measures, with_total(rows.collect()))
}
