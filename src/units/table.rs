//! Lines up rows of text in columns.

use unicode_width::UnicodeWidthStr;

use super::display::single_line;

/// Rows of text, for a terminal (`Display`) or an HTML page.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<String>>,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub title: String,
    pub is_numeric: bool,
}

impl Table {
    /// A title that starts with `>` is aligned to the right.
    pub fn new(titles: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let column = |title: &str| Column {
            title: title.trim_start_matches('>').to_owned(),
            is_numeric: title.starts_with('>'),
        };
        let columns = titles.into_iter().map(|title| column(title.as_ref())).collect();
        Self { columns, rows: Vec::new() }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.rows.push(cells.into_iter().map(|cell| single_line(cell.as_ref())).collect());
    }
}

impl std::fmt::Display for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let titles: Vec<String> = self.columns.iter().map(|column| column.title.clone()).collect();
        let lines = || [&titles].into_iter().chain(&self.rows);
        let widths: Vec<usize> = (0..titles.len())
            .map(|index| lines().filter_map(move |line| Some(line.get(index)?.width())))
            .map(|widths| widths.max().unwrap_or(0))
            .collect();
        for line in lines() {
            let mut text = String::new();
            for ((cell, column), width) in line.iter().zip(&self.columns).zip(&widths) {
                let padding = " ".repeat(width - cell.width());
                let parts = if column.is_numeric { [&padding, cell] } else { [cell, &padding] };
                text.extend([parts[0].as_str(), parts[1].as_str(), "  "]);
            }
            writeln!(f, "{}", text.trim_end())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_whatever_the_script() {
        let mut table = Table::new(["model", ">n"]);
        table.row(["通义千问", "1"]);
        table.row(["cafe\u{301}", "22"]);
        assert_eq!(table.to_string(), "model      n\n通义千问   1\ncafe\u{301}      22\n");
    }
}
