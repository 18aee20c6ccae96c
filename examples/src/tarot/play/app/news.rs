//! What the server says: hearing it at once, and showing it in its time.

use oudler_runtimes::proto::engine::Outbox;
use oudler_runtimes::proto::tarot::rules::Players;
use oudler_runtimes::proto::tarot::wire::{Announcement, Holder, Kind};
use oudler_runtimes::proto::tarot::{
    Change, DealView, Departure, PlayerCommand, PlayerEvent, TableView,
};

use super::pace::{Beat, Pacer};
use super::{App, Journal, Report};
use crate::tarot::play::words::{self, Lang};

impl App {
    pub(super) fn hear(&mut self, event: PlayerEvent, out: &mut Outbox<'_, Report>) {
        let lang = self.settings.lang;
        match event {
            PlayerEvent::Lobby => self.reach_lobby(),
            PlayerEvent::Arrived => self.arrive(),
            PlayerEvent::Table => {
                if let Some(table) = self.player().table() {
                    self.pacer.push(Beat::Table(table.clone().into()), None);
                }
            }
            PlayerEvent::Deal(change, deal) => {
                if deal.question.is_none() {
                    self.choice = None;
                }
                if change != Change::Asked || !self.answer_unasked(&deal) {
                    self.pacer.push(Beat::Deal(change, deal.into()), self.seat());
                }
            }
            PlayerEvent::Hint(action) => self.take_hint(action),
            PlayerEvent::Chat { seat, nick, text } => {
                let watching =
                    if seat.is_some() { "" } else { lang.pick(" (watching)", " (public)") };
                self.journal.chat(say!(
                    lang,
                    "{nick}{watching}: {text}",
                    "{nick}{watching} : {text}"
                ));
            }
            PlayerEvent::Notice(text) => {
                let notice = say!(lang, "Server: {text}", "Serveur : {text}");
                if self.table.is_none() {
                    self.remark = Some(notice);
                } else if std::mem::replace(&mut self.last_notice, text) != self.last_notice {
                    self.journal.note(notice.clone());
                    self.remark.get_or_insert(notice);
                }
            }
            PlayerEvent::Refused(code, text) => self.refused(code, &text),
            PlayerEvent::Left(why) => {
                self.choice = None;
                if why == Departure::Chosen {
                    self.pacer.hurry();
                    self.pacer.acknowledge();
                }
                self.pacer.push(Beat::Left(why), None);
            }
            PlayerEvent::Reconnecting { .. } => (self.reconnecting, self.choice) = (true, None),
            PlayerEvent::Stopped(why) => out.emit(Report::Stopped(why)),
            PlayerEvent::Listed => self.keep_selection(),
        }
    }

    pub(super) fn show(&mut self, beat: Beat) {
        match (beat, &mut self.table) {
            (Beat::Deal(change, deal), Some(table)) => {
                table.deal = Some(*deal);
                self.show_change(change, &deal);
            }
            (Beat::Table(new), Some(table)) => {
                let old = std::mem::replace(table, TableView { deal: table.deal, ..*new });
                note_seats(&mut self.journal, self.settings.lang, &old, table);
            }
            (Beat::Left(why), _) => {
                (self.table, self.editor, self.panel) = (None, None, None);
                self.remark = (why != Departure::Chosen).then(|| self.settings.lang.departure(why));
            }
            (_, None) => {}
        }
    }

    fn arrive(&mut self) {
        let Some(table) = self.player().table().cloned() else { return };
        let lang = self.settings.lang;
        if self.table.as_ref().is_none_or(|shown| shown.id != table.id) {
            (self.journal, self.last_notice) = Default::default();
            self.journal.note(lang.pick("Press ? for help.", "Tapez ? pour l'aide.").into());
            self.table = Some(table.clone());
            table.deal.iter().for_each(|deal| self.recall(deal));
        }
        let has_ticket = table.seat.is_some() && table.setup.kind != Kind::Tarot;
        if let Some(ticket) = self.player().ticket().filter(|_| has_ticket) {
            self.settings.tickets.keep(ticket);
        }
        if self.is_local() && table.deal.is_none() {
            self.commands.push(PlayerCommand::Bots);
        }
        self.remark = self.lobby.close();
        (self.table, self.pacer) = (Some(table), Pacer::default());
        (self.reconnecting, self.after_poignee) = (false, None);
        self.last_leader =
            self.player().knowledge().and_then(|known| Some(known.board().last_trick()?.leader));
    }

    /// Notes what was declared before the user arrived.
    fn recall(&mut self, deal: &DealView) {
        let mut changes = vec![Change::Started, Change::Taken];
        changes.extend((!deal.chien.is_empty()).then_some(Change::Chien));
        changes.extend((!deal.discarded_trumps.is_empty()).then_some(Change::TrumpsDiscarded));
        for seat in Players::Five.seats() {
            let poignee = deal.poignees[seat.index()].map(Announcement::Poignee);
            let misere = deal.miseres[seat.index()].map(Announcement::Misere);
            changes.extend(
                poignee.into_iter().chain(misere).map(|said| Change::Announced(seat, said)),
            );
        }
        changes.into_iter().for_each(|change| self.show_change(change, deal));
    }

    /// Forgets the ticket, if it is for the table that is shown.
    pub(super) fn forget_seat(&mut self) {
        let id = self.table.as_ref().filter(|it| it.setup.kind != Kind::Tarot).map(|it| it.id);
        let ticket = self.player().ticket().filter(|ticket| Some(ticket.table) == id);
        ticket.into_iter().for_each(|ticket| self.settings.tickets.forget(ticket));
    }

    fn show_change(&mut self, change: Change, deal: &DealView) {
        let lang = self.settings.lang;
        match change {
            Change::Started => {
                (self.remark, self.wants_chelem) = (None, false);
                let number = deal.number;
                self.journal.heading(say!(lang, "Deal {number}", "Donne {number}"));
            }
            Change::Asked if !self.pacer.holds_question() => {
                self.choice = self.open_choice();
            }
            Change::PetitSec(seat) => {
                let nick = self.nick(seat);
                self.announce(say!(lang, "{nick} has the petit sec.", "{nick} a le petit sec."));
            }
            Change::Taken => {
                let Some((seat, contract)) = deal.taker else { return };
                let (nick, contract) = (self.nick(seat), words::contract(contract));
                self.journal.note(say!(
                    lang,
                    "{nick} takes: {contract}",
                    "{nick} prend : {contract}"
                ));
            }
            Change::Chien => {
                let cards = lang.cards(deal.chien);
                self.journal.note(say!(lang, "Chien: {cards}", "Chien : {cards}"));
            }
            Change::TrumpsDiscarded => {
                let cards = lang.cards(deal.discarded_trumps);
                self.announce(say!(lang, "Trumps discarded: {cards}", "Atouts écartés : {cards}"));
            }
            Change::Announced(seat, said) => {
                self.announce(announcement(lang, self.nick(seat), said))
            }
            Change::TimedOut(seat, count) => {
                let nick = self.nick(seat);
                self.announce(say!(
                    lang,
                    "{nick} is out of time ({count} in a row): a bot moves.",
                    "{nick} a dépassé le temps ({count} de suite) : un robot joue.",
                ));
            }
            Change::Card(seat, card) => {
                self.last_player = Some(seat);
                if deal.called == Some(card) {
                    let nick = self.nick(seat);
                    self.announce(match deal.taker {
                        Some((taker, _)) if taker == seat => {
                            say!(lang, "{nick} plays alone.", "{nick} joue en solitaire.")
                        }
                        _ => say!(lang, "{nick} is the partner.", "{nick} est partenaire."),
                    });
                }
            }
            Change::Trick(_) => {
                let players = self.table.as_ref().map(|table| table.setup.players);
                self.last_leader = players.zip(self.last_player).map(|(all, last)| all.after(last));
                self.remark = None;
            }
            _ => {}
        }
    }

    /// Says it under the table, and keeps it in the journal.
    fn announce(&mut self, text: String) {
        self.journal.note(text.clone());
        self.remark = Some(text);
    }
}

fn announcement(lang: Lang, nick: &str, said: Announcement) -> String {
    match said {
        Announcement::Call(card) => {
            let card = lang.card(card);
            say!(lang, "{nick} calls {card}.", "{nick} appelle {card}.")
        }
        Announcement::Chelem => {
            say!(lang, "{nick} announces a chelem!", "{nick} annonce un chelem !")
        }
        Announcement::Poignee(cards) => {
            // Bare numbers, so that a triple one fits on a line.
            let cards = lang.cards(cards).replace(['T', 'A'], "");
            say!(lang, "{nick}'s poignée: {cards}", "{nick} montre sa poignée : {cards}")
        }
        Announcement::Misere(misere) => {
            let lack = match (misere.trumps, misere.heads) {
                (true, true) => lang.pick("no trump and no head", "d'atout et de tête"),
                (true, false) => lang.pick("no trump", "d'atout"),
                (false, _) => lang.pick("no head", "de tête"),
            };
            say!(lang, "{nick} has a misère: {lack}", "{nick} a une misère {lack}")
        }
        Announcement::None => say!(lang, "{nick} announces nothing", "{nick} n'annonce rien"),
    }
}

/// Notes who came and who went.
fn note_seats(journal: &mut Journal, lang: Lang, old: &TableView, new: &TableView) {
    for at in new.setup.players.seats().map(|seat| seat.index()) {
        let (before, after) =
            (old.holders[at].zip(old.nicks[at]), new.holders[at].zip(new.nicks[at]));
        journal.note(match (before, after) {
            _ if before == after => continue,
            (Some((Holder::Away, _)), Some((Holder::Person, nick))) => {
                say!(lang, "{nick} is back.", "{nick} est de retour.")
            }
            (_, Some((Holder::Person, nick))) => {
                say!(lang, "{nick} sits down.", "{nick} s'assoit.")
            }
            (_, Some((Holder::Away, nick))) => say!(lang, "{nick} is away.", "{nick} s'absente."),
            (Some((_, nick)), _) => say!(lang, "{nick} leaves.", "{nick} s'en va."),
            (None, _) => continue,
        });
    }
}
