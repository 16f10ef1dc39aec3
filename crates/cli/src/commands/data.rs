use whosenorm_api::{Error, Result, wording};
use whosenorm_eval::pack::Pack;
use whosenorm_hub::store::Store;
use whosenorm_packs::data::reproduce::{Published, cell_table};
use whosenorm_packs::data::{Chosen, DataSource, PUBLISHED, SETS, sources};
use whosenorm_report::document::{self, Section, Table};

use crate::terminal::{Terminal, print, tell};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the public data sets, with their licences and the packs made from them
    List,
    /// Download a set from its authors' repository, and check its hashes
    Get {
        /// A name from `data list`
        name: String,
        #[command(flatten)]
        from: Mirror,
        /// Download a set that carries a content warning
        #[arg(long)]
        accept_warning: bool,
    },
}

#[derive(clap::Args)]
pub struct Mirror {
    /// A folder or address that holds OWNER/REPOSITORY/COMMIT/PATH, in place of GitHub
    #[arg(long, value_name = "DIR|URL")]
    from: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Csv,
}

#[derive(clap::Args)]
pub struct ReproduceArgs {
    /// table6, table11 or culturespa
    table: Published,
    #[command(flatten)]
    from: Mirror,
    #[arg(long, default_value = "text")]
    format: Format,
}

pub fn run(command: Command) -> Result<()> {
    let store = Store::from_environment()?;
    let Command::Get { name, from: Mirror { from }, accept_warning } = command else {
        return print(&document::text(
            &sources().iter().map(|source| describe(&store, source)).collect::<Vec<_>>(),
        ));
    };
    let chosen = Chosen::or_error(&name)?;
    let source = chosen.set.source();
    if let Some(warning) = source.warning.as_ref().filter(|_| !accept_warning) {
        return Err(Error::input(format!("{warning} To download it, add --accept-warning.")));
    }
    let files = store.get_data(source, from.as_deref(), &Terminal::default())?;
    let mut sections = vec![describe(&store, source)];
    if chosen.set.has_pictures() {
        let Pack { probes, notes, .. } = chosen.build(&files, 0)?;
        let credits = probes.into_iter().map(|probe| vec![probe.image, probe.source]);
        let table = Some(Table::new(["File", "Credit"], credits));
        sections.push(Section { table, notes, ..Section::titled("Photographs") });
    }
    print(&document::text(&sections))
}

fn describe(store: &Store, source: &DataSource) -> Section {
    let sets = || SETS.iter().filter(|set| set.source().name == source.name);
    let rows = sets().map(|set| vec![set.name.into(), set.domain.into(), set.description.into()]);
    let repairs = sets()
        .any(|set| set.has_repairs())
        .then(|| format!("Add {PUBLISHED} to a pack's name for the data without our repairs."));
    let state = if store.has_data(source) { "downloaded" } else { "not downloaded" };
    let section = Section::titled(format!("{}: {}", source.name, source.title)).with_facts([
        ("Cite", source.citation.clone()),
        ("Licence", source.licence.clone()),
        (
            "From",
            format!("github.com/{}, {}, {state}", source.repository, wording::size(source.size())),
        ),
    ]);
    let notes = source.warning.iter().cloned().chain(repairs).collect();
    Section { table: Some(Table::new(["Pack", "Domain", ""], rows)), notes, ..section }
}

pub fn reproduce(
    ReproduceArgs { table, from: Mirror { from }, format }: ReproduceArgs,
) -> Result<()> {
    let source = table.source()?;
    let cells = table.cells(&Store::from_environment()?.get_data(
        source,
        from.as_deref(),
        &Terminal::default(),
    )?)?;
    tell(format!("Answers: {}. Licence: {}.", source.citation, source.licence));
    print(&match format {
        Format::Text => document::text(&[table.section(&cells)]),
        Format::Csv => document::csv(&cell_table(&cells)),
    })
}
