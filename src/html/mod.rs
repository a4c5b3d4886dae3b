//! This module builds a self-contained HTML page of text, tables and SVG plots, with no script and
//! nothing to fetch. `plot` and `axis` compute the coordinates, and the template escapes all text.

mod axis;
mod markdown;
mod plot;

use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use serde::Serialize;
use serde_json::{Value, json};

pub use axis::Scale;
pub use markdown::from_markdown;
pub use plot::{Mark, Plot};

use crate::units::table::Table;

static TEMPLATES: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
    environment.set_syntax(syntax.expect("the delimiters are the default ones"));
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment
        .add_template("page", include_str!("../../templates/page.html"))
        .expect("the template is tested");
    environment
});

/// What a colour means. `Nth` only tells lines apart, and means neither good nor bad.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Good,
    Warning,
    Bad,
    Muted,
    Nth(usize),
}

impl Tone {
    /// `None` means no data, which must not look good.
    pub fn of(is_good: Option<bool>) -> Self {
        is_good.map_or(Self::Muted, |is_good| if is_good { Self::Good } else { Self::Bad })
    }
}

/// A tone is serialized as its CSS class.
impl Serialize for Tone {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const OTHERS: [&str; 6] = ["plain", "violet", "teal", "brown", "pink", "muted"];
        serializer.serialize_str(match self {
            Self::Plain => "plain",
            Self::Good => "good",
            Self::Warning => "warning",
            Self::Bad => "bad",
            Self::Muted => "muted",
            Self::Nth(index) => OTHERS[index % OTHERS.len()],
        })
    }
}

/// Blocks appear in the order in which they are added.
#[derive(Serialize)]
pub struct Page {
    title: String,
    subtitle: String,
    blocks: Vec<Value>,
}

impl Page {
    pub fn new(title: &str, subtitle: &str) -> Self {
        Self { title: title.into(), subtitle: subtitle.into(), blocks: Vec::new() }
    }

    pub fn heading(&mut self, text: &str) {
        self.blocks.push(json!({"kind": "heading", "text": text}));
    }

    pub fn paragraph(&mut self, text: &str) {
        self.blocks.push(json!({"kind": "paragraph", "text": text}));
    }

    /// A sentence that stands out.
    pub fn verdict(&mut self, text: &str, tone: Tone) {
        self.blocks.push(json!({"kind": "verdict", "text": text, "tone": tone}));
    }

    /// A row of large figures, each as its name, value and tone.
    pub fn tiles<'a>(&mut self, tiles: impl IntoIterator<Item = (&'a str, String, Tone)>) {
        self.blocks.push(json!({"kind": "tiles", "tiles": Vec::from_iter(tiles)}));
    }

    /// `tones` colours the rows, and may be empty.
    pub fn table(&mut self, table: &Table, tones: &[Tone]) {
        let columns = table.columns.iter().map(|column| (&column.title, column.is_numeric));
        let rows = table.rows.iter().enumerate().map(|(index, cells)| (cells, tones.get(index)));
        let (columns, rows) = (Vec::from_iter(columns), Vec::from_iter(rows));
        self.blocks.push(json!({"kind": "table", "columns": columns, "rows": rows}));
    }

    /// Adds plots side by side, two to a row if the browser's window is wide enough.
    pub fn plots(&mut self, plots: impl IntoIterator<Item = Plot>) {
        let plots: Value = plots.into_iter().map(|plot| plot.laid_out()).collect();
        self.blocks.push(json!({"kind": "plots", "plots": plots}));
    }

    pub fn render(&self) -> String {
        let page = TEMPLATES.get_template("page").and_then(|page| page.render(Serde(self)));
        page.expect("the template is tested")
    }
}
