//! What browsers do to a registry.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use anyhow::{bail, ensure};
use oudler_runtimes::proto::ogc::wire::extended::{Answer, Ask, Item, List, Next, Reach, Request};
use oudler_runtimes::proto::ogc::{BrowserConfig, Filter, Game};

use super::scene::{SECOND, Scene, friend, named, stranger, usual};
use crate::bench::Sample;
use crate::bench::ogc::clients::{decode, encoded};

const CROWD: usize = 128;
const CHANGES: u16 = 10;

pub fn crowd(games: usize) -> anyhow::Result<Sample> {
    let (mut scene, all) = (Scene::filled(games, usual)?, vec![Filter::default(); CROWD]);
    // The first time gives the wire its room.
    for _ in 0..2 {
        scene.rig.run_for(SECOND);
        scene.rig.reset();
        ensure!(list(&mut scene, &all, friend, Reach::Head)? == CROWD * games);
    }
    Ok(scene.rig.sample((CROWD * games) as u64))
}

pub fn names(games: usize) -> anyhow::Result<Sample> {
    let mut scene = Scene::filled(games, named)?;
    let filters: Vec<_> = (0..1000).map(|it| Filter::game(named(it * 7 % games).game)).collect();
    ensure!(list(&mut scene, &filters, friend, Reach::Head)? == filters.len());
    Ok(scene.rig.sample(filters.len() as u64))
}

/// Only proven hosts have tags.
pub fn sift(games: usize, filter: Filter) -> anyhow::Result<Sample> {
    let game = |host: usize| {
        let word = if host.is_multiple_of(100) { "rare" } else { "usual" };
        Game { version: word.into(), ..usual(host) }.with_tag("map", "dust").with_tag("mode", word)
    };
    let mut scene = Scene::filled(games, game)?;
    ensure!(list(&mut scene, &vec![filter; CROWD], friend, Reach::Head)? == CROWD * games / 100);
    Ok(scene.rig.sample((CROWD * games) as u64))
}

pub fn audience(browsers: usize) -> anyhow::Result<Sample> {
    let mut scene = Scene::filled(1, usual)?;
    list(&mut scene, &vec![Filter::default(); browsers], |it| stranger(1 + it), Reach::Follow)?;
    scene.send((0..browsers).map(|it| (friend(it), b"LISTALL:".to_vec())), SECOND);
    for players in 2..3 + CHANGES {
        scene.announce(0..1, SECOND, |host| Game { players, ..usual(host) });
        ensure!(scene.rig.wire.datagrams().len() == 2 * browsers + 1);
        // The first gives the wire its room.
        if players == 2 {
            scene.rig.reset();
        }
    }
    scene.rig.run_for(60 * SECOND);
    ensure!((scene.stats().followers, scene.stats().subscribers) == (0, browsers));
    Ok(scene.rig.sample(2 * browsers as u64 * u64::from(CHANGES)))
}

/// Has a browser for each filter read its list, all at once, and counts the games that came.
fn list(
    scene: &mut Scene,
    filters: &[Filter],
    address: fn(usize) -> SocketAddr,
    reach: Reach,
) -> anyhow::Result<usize> {
    let (mut reading, window) = (BTreeMap::new(), BrowserConfig::default().window);
    for (browser, filter) in filters.iter().enumerate() {
        let (token, epoch, since) = scene.prove(address(browser))?;
        let (game, version) = (filter.game.as_deref(), filter.version.as_deref());
        let filter = Filter { game, version, tags: &filter.tags[..], ..Filter::default() };
        let list = List { epoch, since, after: 0, reach, window, serial: 0, filter };
        reading.insert(address(browser), (token, list));
    }
    let mut games = 0;
    while !reading.is_empty() {
        let requests = reading.iter().map(|(&from, &(token, ref list))| {
            (from, encoded(Request { nonce: [0; 8], token, ask: Ask::List(list.clone()) }))
        });
        scene.rig.wire.clear();
        scene.deliver(&requests.collect::<Vec<_>>());
        ensure!(scene.rig.wire.datagrams().len() >= reading.len(), "a request got no answer");
        for datagram in scene.rig.wire.datagrams() {
            let (Answer::Page(page), items) = decode(datagram.payload)? else { bail!("no page") };
            games += Item::decode_all(items).filter(|item| matches!(item, Item::Game(_))).count();
            reading.entry(datagram.route.remote).and_modify(|(_, list)| list.after = page.to);
            if page.next == Next::End {
                reading.remove(&datagram.route.remote);
            }
        }
    }
    Ok(games)
}
