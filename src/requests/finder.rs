//! Finds the column of a file that stands for a name, taking the user's mappings and constants into
//! account.

use super::Options;
use super::read::{Column, Columns, Unit, same_name};
use crate::diagnostic::{Problem, nearest, quoted, suggest};

/// Where a label's value comes from.
#[derive(Clone, Debug)]
pub enum Label {
    /// An index into [`Finder::labels`].
    Cell(usize),
    Constant(String),
}

impl Label {
    pub fn value<'a>(&'a self, cells: &[&'a str]) -> &'a str {
        match self {
            Self::Cell(index) => cells[*index],
            Self::Constant(value) => value,
        }
    }
}

pub struct Finder<'a> {
    pub columns: &'a Columns,
    pub options: &'a Options,
    pub is_benchmark: bool,
    /// The columns that are read as labels.
    pub labels: Vec<Column>,
    pub used: Vec<usize>,
    pub sought: Vec<String>,
    pub warnings: Vec<Problem>,
    asked: Vec<String>,
}

impl<'a> Finder<'a> {
    pub fn new(columns: &'a Columns, options: &'a Options, is_benchmark: bool) -> Self {
        let (labels, used, sought, warnings, asked) = Default::default();
        Self { columns, options, is_benchmark, labels, used, sought, warnings, asked }
    }

    pub fn is_mapped(&self, name: &str) -> bool {
        self.options.mappings.iter().any(|mapping| same_name(&mapping.name, name))
    }

    fn mapped(&self, name: &str) -> Result<Option<Column>, Problem> {
        let mappings = &self.options.mappings;
        let Some(mapping) = mappings.iter().rfind(|mapping| same_name(&mapping.name, name)) else {
            return Ok(None);
        };
        let column = self.columns.find_any(&[&mapping.column])?.ok_or_else(|| {
            Problem::new(
                format!("there is no column {} for `--column`", quoted(&mapping.column)),
                suggest(&mapping.column, &self.columns.names()),
            )
        })?;
        let mut column = column.clone();
        column.unit = mapping.unit.or(column.unit);
        Ok(Some(column))
    }

    /// A column of numbers or times. The first of `names` is the one that can be mapped.
    pub fn measure(&mut self, names: &[&str]) -> Result<Option<Column>, Problem> {
        let found = match self.mapped(names[0])? {
            None => self.columns.find_any(names)?.cloned(),
            mapped => mapped,
        };
        Ok(self.note(found, names))
    }

    /// Also finds `queue_ms` for `queue_time`. Without a unit, `model` or `gpu` is a label.
    pub fn time_spent(&mut self, stems: &[&str]) -> Result<Option<Column>, Problem> {
        let names: Vec<String> =
            stems.iter().flat_map(|stem| [format!("{stem}_time"), format!("t_{stem}")]).collect();
        let named = self.measure(&names.iter().map(String::as_str).collect::<Vec<_>>())?;
        let is_it = |column: &&Column| {
            stems.contains(&column.stem.as_str()) && matches!(column.unit, Some(Unit::Time(_)))
        };
        let found = named.or_else(|| self.columns.all.iter().find(is_it).cloned());
        Ok(self.note(found, &[]))
    }

    pub fn label(&mut self, name: &str) -> Result<Option<Label>, Problem> {
        let constant = self.options.constants.iter().rfind(|(given, _)| same_name(given, name));
        // A benchmark knows what it asked for, not what the server's metrics call it.
        let is_overridden = self.is_benchmark && !["status", "error"].contains(&name);
        let found = match self.mapped(name)? {
            None if is_overridden && constant.is_some() => None,
            None => self.columns.find(name)?.cloned(),
            mapped => mapped,
        };
        let Some(column) = self.note(found, &[name]) else {
            return Ok(constant.map(|(_, value)| Label::Constant(value.clone())));
        };
        if constant.is_some() {
            self.warn(
                format!("`--set` does not replace the file's own {}", quoted(&column.name)),
                "remove the flag, or rename the column",
            );
        }
        let known = self.labels.iter().position(|label| label.index == column.index);
        Ok(Some(Label::Cell(known.unwrap_or_else(|| {
            self.labels.push(column);
            self.labels.len() - 1
        }))))
    }

    /// A misspelt name would otherwise leave its column unread without a word.
    pub fn check_mappings(&mut self) {
        for mapping in &self.options.mappings {
            if !self.asked.iter().any(|name| same_name(name, &mapping.name)) {
                let help = suggest(
                    &mapping.name,
                    &self.asked.iter().map(String::as_str).collect::<Vec<_>>(),
                );
                self.warn(
                    format!("nothing reads {}, which `--column` maps", quoted(&mapping.name)),
                    &help,
                );
            }
        }
    }

    fn note(&mut self, found: Option<Column>, names: &[&str]) -> Option<Column> {
        let first = names.first().map(|name| name.to_string());
        self.asked.extend(first.filter(|name| !self.asked.contains(name)));
        match &found {
            Some(column) => self.used.push(column.index),
            None => self.sought.extend(names.iter().map(|name| name.to_string())),
        }
        found
    }

    pub fn warn(&mut self, message: String, help: &str) {
        self.warnings.push(Problem::new(message, help));
    }

    /// How to supply a label that the file lacks.
    pub fn help_for(&self, name: &str, example: &str) -> String {
        let names = self.columns.names();
        let column = nearest(name, names.iter().copied()).unwrap_or("COLUMN");
        let shown: Vec<String> = names.iter().take(20).map(|name| quoted(name)).collect();
        format!(
            "give its value with `--set {name}={example}`, or its column with `--column {name}={column}`; the file has {}",
            shown.join(", ")
        )
    }
}
