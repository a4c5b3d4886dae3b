//! The README and the pages of docs/, as their blocks, spans, links and headings.

use std::fs;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::support::repository;

#[derive(Default)]
pub struct Page {
    /// From the repository's root.
    pub path: String,
    pub text: String,
    pub blocks: Vec<Block>,
    pub spans: Vec<String>,
    pub links: Vec<String>,
    pub headings: Vec<String>,
}

pub struct Block {
    /// `path:line`
    pub place: String,
    pub heading: String,
    pub language: String,
    /// The word after the language, which a rendered page does not show.
    pub file: Option<String>,
    pub text: String,
}

pub fn pages() -> Vec<Page> {
    let names = fs::read_dir(repository("docs")).unwrap().map(|file| file.unwrap().file_name());
    let mut paths: Vec<String> = names.map(|name| format!("docs/{}", name.display())).collect();
    paths.retain(|path| path.ends_with(".md"));
    paths.extend(["README.md".into(), "CHANGELOG.md".into()]);
    paths.sort();
    let read = |path: &String| Page::parse(path, &fs::read_to_string(repository(path)).unwrap());
    paths.iter().map(read).collect()
}

impl Page {
    pub fn parse(path: &str, text: &str) -> Self {
        let mut page = Self { path: path.into(), text: text.into(), ..Self::default() };
        let mut content = String::new();
        let mut info = String::new();
        for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::Heading { .. }) => content.clear(),
                Event::End(TagEnd::Heading(_)) => page.headings.push(content.clone()),
                Event::Start(Tag::CodeBlock(kind)) => {
                    content.clear();
                    info = match kind {
                        CodeBlockKind::Fenced(info) => info.into_string(),
                        CodeBlockKind::Indented => String::new(),
                    };
                }
                Event::End(TagEnd::CodeBlock) => {
                    let mut words = info.split_whitespace().map(String::from);
                    page.blocks.push(Block {
                        place: format!("{path}:{}", text[..range.start].matches('\n').count() + 1),
                        heading: page.headings.last().cloned().unwrap_or_default(),
                        language: words.next().unwrap_or_default(),
                        file: words.next(),
                        text: content.clone(),
                    });
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Code(code) => {
                    content.push_str(&code);
                    page.spans.push(code.into_string());
                }
                Event::Text(words) => content.push_str(&words),
                _ => {}
            }
        }
        page
    }

    /// `audit` for docs/audit.md.
    pub fn name(&self) -> &str {
        self.path.trim_start_matches("docs/").trim_end_matches(".md")
    }
}

impl Block {
    pub fn blame(&self, problem: String) -> String {
        format!("{}: {problem}", self.place)
    }
}
