//! The pages, built into the program. A test checks that no file of `web/` is left out.

use oudler_runtimes::proto::web::Asset;

const PAGE: &str = "text/html; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";
const STYLE: &str = "text/css; charset=utf-8";
const IMAGE: &str = "image/svg+xml";

macro_rules! asset {
    ($content_type:expr, $file:literal) => {
        asset!($content_type, $file, concat!("/", $file))
    };
    ($content_type:expr, $file:literal, $path:expr) => {
        Asset {
            path: $path,
            content_type: $content_type,
            body: include_bytes!(concat!("../../web/", $file)),
        }
    };
}

pub const ALL: &[Asset] = &[
    asset!(PAGE, "feed.html", "/feed"),
    asset!(PAGE, "index.html", "/"),
    asset!(PAGE, "tarot.html", "/tarot"),
    asset!(STYLE, "common/base.css"),
    asset!(SCRIPT, "common/dial.js"),
    asset!(SCRIPT, "common/dom.js"),
    asset!(SCRIPT, "common/language.js"),
    asset!(SCRIPT, "common/loading.js"),
    asset!(SCRIPT, "common/store.js"),
    asset!(SCRIPT, "feed/bytes.js"),
    asset!(SCRIPT, "feed/client.js"),
    asset!(SCRIPT, "feed/entity.js"),
    asset!(SCRIPT, "feed/replica.js"),
    asset!(SCRIPT, "feed/schema.js"),
    asset!(SCRIPT, "feed/wire.js"),
    asset!(IMAGE, "home/field.svg"),
    asset!(SCRIPT, "home/games.js"),
    asset!(SCRIPT, "home/main.js"),
    asset!(STYLE, "home/style.css"),
    asset!(SCRIPT, "home/words.js"),
    asset!(IMAGE, "icon.svg"),
    asset!(SCRIPT, "tag/game.js"),
    asset!(SCRIPT, "tag/main.js"),
    asset!(SCRIPT, "tag/painter.js"),
    asset!(SCRIPT, "tag/steering.js"),
    asset!(STYLE, "tag/style.css"),
    asset!(SCRIPT, "tag/words.js"),
    asset!(SCRIPT, "tarot/choice.js"),
    asset!(SCRIPT, "tarot/deal.js"),
    asset!(IMAGE, "tarot/deck.svg"),
    asset!(SCRIPT, "tarot/link.js"),
    asset!(SCRIPT, "tarot/main.js"),
    asset!(SCRIPT, "tarot/pacer.js"),
    asset!(SCRIPT, "tarot/saved-seats.js"),
    asset!(SCRIPT, "tarot/session.js"),
    asset!(SCRIPT, "tarot/settings.js"),
    asset!(STYLE, "tarot/style/card.css"),
    asset!(STYLE, "tarot/style/hand.css"),
    asset!(STYLE, "tarot/style/lobby.css"),
    asset!(STYLE, "tarot/style/panels.css"),
    asset!(STYLE, "tarot/style/seats.css"),
    asset!(STYLE, "tarot/style/table.css"),
    asset!(SCRIPT, "tarot/table.js"),
    asset!(SCRIPT, "tarot/view/card.js"),
    asset!(SCRIPT, "tarot/view/centre.js"),
    asset!(SCRIPT, "tarot/view/hand.js"),
    asset!(SCRIPT, "tarot/view/journal.js"),
    asset!(SCRIPT, "tarot/view/lobby.js"),
    asset!(SCRIPT, "tarot/view/panels.js"),
    asset!(SCRIPT, "tarot/view/prompt.js"),
    asset!(SCRIPT, "tarot/view/result.js"),
    asset!(SCRIPT, "tarot/view/seats.js"),
    asset!(SCRIPT, "tarot/view/trick.js"),
    asset!(SCRIPT, "tarot/wire.js"),
    asset!(SCRIPT, "tarot/words/en.js"),
    asset!(SCRIPT, "tarot/words/fr.js"),
    asset!(SCRIPT, "tarot/words/index.js"),
    asset!(SCRIPT, "tarot/words/rules.js"),
];
