//! Turns the Markdown that slocc writes into HTML. Users' prose is already escaped in it, and as a
//! second guard nothing comes out that could run or fetch anything.

use pulldown_cmark::{Alignment, Event, HeadingLevel, Options, Parser, Tag, TagEnd, html};

/// Headings go one level down, below the page's own.
pub fn from_markdown(markdown: &str) -> String {
    let lower = |level| HeadingLevel::try_from(level as usize + 1).unwrap_or(level);
    let mut is_in_kept_link = false;
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES).flat_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => vec![Event::Text(text)],
        Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => Vec::new(),
        Event::Start(Tag::Link { ref dest_url, .. }) => {
            is_in_kept_link = ["https://", "http://"].iter().any(|it| dest_url.starts_with(it));
            Vec::from_iter(is_in_kept_link.then_some(event))
        }
        Event::End(TagEnd::Link) => Vec::from_iter(is_in_kept_link.then_some(event)),
        Event::Start(Tag::Heading { level, id, classes, attrs }) => {
            vec![Event::Start(Tag::Heading { level: lower(level), id, classes, attrs })]
        }
        Event::End(TagEnd::Heading(level)) => vec![Event::End(TagEnd::Heading(lower(level)))],
        // An alignment would become an inline style.
        Event::Start(Tag::Table(columns)) => vec![
            Event::Html("<div class=\"scrolls\" tabindex=\"0\">".into()),
            Event::Start(Tag::Table(vec![Alignment::None; columns.len()])),
        ],
        Event::End(TagEnd::Table) => vec![event, Event::Html("</div>".into())],
        _ => vec![event],
    });
    let mut page = String::new();
    html::push_html(&mut page, events);
    page
}

#[cfg(test)]
mod tests {
    use super::from_markdown;

    #[test]
    fn nothing_runs_or_is_fetched() {
        let markdown = "<b onclick=x>a</b> ![b](https://x/i.png) [c](javascript:x) <https://x/>";
        assert_eq!(
            from_markdown(markdown),
            "<p>&lt;b onclick=x&gt;a&lt;/b&gt; b c <a href=\"https://x/\">https://x/</a></p>\n"
        );
        assert!(!from_markdown("<script>x</script>").contains("<script"));
        assert!(!from_markdown("| a |\n|--:|\n| 1 |").contains("style"));
    }
}
