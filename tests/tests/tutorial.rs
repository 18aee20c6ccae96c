//! The feed's tutorial shows its program as it is. Only this crate, which is not published, may
//! read outside its own folder.

#[test]
fn the_page_shows_the_whole_program() {
    let page = include_str!("../../docs/feed-tutorial.md");
    let program = include_str!("../../examples/examples/feed_tutorial.rs");
    let blocks = page.split("```rust\n").skip(1).filter_map(|rest| rest.split("```").next());
    let shown = blocks.collect::<Vec<_>>().join("\n");
    assert!(program.contains(&format!("`\n\n{shown}\n#[test]")));
}
