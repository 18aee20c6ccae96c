//! What the application says, or the bot that plays for it.

use rand::RngExt;

use super::{Departure, GREETING, Out, Player, PlayerCommand, Question, Stage, Stop};
use crate::engine::Time;
use crate::tarot::bot::{self, Budget};
use crate::tarot::wire::{ClientLine, Holder, MAX_LINE, Topic};

impl Player {
    pub(super) fn obey(&mut self, command: PlayerCommand, out: &mut Out<'_>) {
        // Room for any command's name. Text can only shrink on its way out.
        let fit = |text: &str| text.floor_char_boundary(MAX_LINE - 16);
        let line = match &command {
            &PlayerCommand::Go(to) => {
                self.leave(out);
                self.destination = Some(to);
                if self.stage == Stage::Lobby {
                    self.set_off(false, out);
                }
                return;
            }
            &PlayerCommand::Nick(nick) => {
                self.config.nick = nick;
                if self.stage != Stage::Lobby {
                    return;
                }
                self.stage = GREETING;
                ClientLine::Nick(nick)
            }
            &PlayerCommand::Act(action) => {
                // Announcements share a line, and one of another kind would be refused as no answer.
                if self.question().is_some_and(|open| open.topic == action.phase().into()) {
                    self.answer(action.into(), out);
                }
                return;
            }
            &PlayerCommand::PlayAgain(yes) => return self.answer(ClientLine::PlayAgain(yes), out),
            PlayerCommand::Leave => {
                self.destination = None;
                return self.leave(out);
            }
            PlayerCommand::Quit => return self.stop(Stop::Quit, out),
            PlayerCommand::List(prefix) => ClientLine::GameList(&prefix[..fit(prefix)]),
            PlayerCommand::Chat(text) => ClientLine::Chat(&text[..fit(text)]),
            PlayerCommand::Hint => ClientLine::Hint,
            PlayerCommand::Bots => ClientLine::Bots,
        };
        // Anywhere else, a refusal of it would be taken for that of an entry.
        if matches!(self.stage, Stage::Lobby | Stage::AtTable)
            || matches!(line, ClientLine::Nick(_))
        {
            self.link.send(line, out);
        }
    }

    pub(super) fn play_by_itself(&mut self, now: Time, out: &mut Out<'_>) {
        let (Some(auto), Some(question)) = (self.config.autoplay, self.question()) else { return };
        if question.topic == Topic::PlayAgain {
            let again = auto.deals.is_none_or(|deals| self.deals_played < deals.get());
            return self.answer(ClientLine::PlayAgain(again), out);
        }
        let seed = self.random.random();
        let decide = |known| bot::decide(known, auto.level, auto.level.budget(), seed);
        let Some(action) = self.knowledge().and_then(decide) else { return };
        let holders = self.table().into_iter().flat_map(|table| table.holders);
        let has_company = holders.filter(|&holder| holder == Some(Holder::Person)).count() > 1;
        let (began, is_poignee) = (self.turn_began.take(), question.topic == Topic::Poignee);
        (self.held, self.turn_began) = (None, is_poignee.then_some(now));
        if has_company && auto.level.budget() > Budget::ZERO && !is_poignee {
            self.held = Some((began.unwrap_or(now) + self.config.autoplay_pace, action));
        } else {
            self.answer(action.into(), out);
        }
    }

    pub(super) fn question(&self) -> Option<Question> {
        self.visit.as_ref()?.question()
    }

    fn answer(&mut self, line: ClientLine<'_>, out: &mut Out<'_>) {
        if let Some(visit) = &mut self.visit
            && visit.question().is_some_and(|open| line.answers(open.topic))
        {
            visit.forget_question();
            self.departure = Departure::Chosen;
            self.link.send(line, out);
        }
    }
}
