//! Adds a team's own preset files to the built-in ones.

use super::FileText;
use crate::diagnostic::{Diagnostic, Place, Report, codes};
use crate::spec::preset::{self, Catalog};

pub fn catalog(texts: Vec<FileText>) -> Result<Catalog, Vec<Diagnostic>> {
    let (mut catalog, mut errors) = (Catalog::default(), Vec::new());
    let mut places = Vec::<Place>::new();
    for text in texts {
        let mut report = Report::new(text.map_err(|failure| vec![*failure])?);
        for definition in preset::read(&mut report) {
            let name = &definition.server.name;
            let place = report.place(name.span);
            if let Some(first) = catalog.own.iter().position(|old| old.server.name == *name) {
                let message = format!("the server `{}` is defined twice", **name);
                let help = "rename one, or merge them";
                let error =
                    Diagnostic::error(&codes::DUPLICATE_KEY, message, help).at(place.clone());
                report.push(error.with_related(places[first].clone(), "first defined here"));
            }
            places.push(place);
            catalog.own.push(definition);
        }
        errors.extend(report.finish());
    }
    if errors.is_empty() { Ok(catalog) } else { Err(errors) }
}
