//! The keys, and the game on one page. A line's lead, up to its `|`, is set in a column.

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Text};

use super::{GOLD, Page, centre};

const KEYS: [&str; 2] = [
    "← →|move among the legal cards, which stand out of the hand
↑ ↓|jump to another suit
Enter|play the card, or give the answer; so does a second click
Space|pick a card to discard or show; skip ahead while others play
h|hint: what the best bot would do
p|show a poignée, before your first card
!|be asked about a chelem; press it while bidding or discarding
s|the score sheet
j|the journal: announcements, the chien and chat
c|chat, at a server
b|give the free seats to bots, and start
n|a new table: 3, 4 or 5 players, bots' level, house rules
+ -|faster, slower
q|leave; Ctrl-C quits at once

Cards|J jack, C knight, Q queen, K king, T trump, EX the Excuse
★|an oudler: the 1 of trumps (the petit), the 21, the Excuse",
    "← →|parcourir les cartes permises, qui dépassent de la main
↑ ↓|passer à une autre couleur
Entrée|jouer la carte, ou répondre ; un second clic aussi
Espace|cocher pour l'écart ou la poignée ; accélérer le jeu des autres
h|conseil : ce que ferait le meilleur robot
p|montrer une poignée, avant votre première carte
!|se faire proposer le chelem ; pendant les enchères ou l'écart
s|la feuille de marque
j|le journal : annonces, chien et messages
c|écrire à la table, sur un serveur
b|donner les places libres à des robots, et commencer
n|une autre table : 3, 4 ou 5 joueurs, niveau, variantes
+ -|plus vite, moins vite
q|quitter ; Ctrl-C arrête aussitôt

Cartes|V valet, C cavalier, D dame, R roi, A atout, EX l'Excuse
★|un bout : le petit, le 21, l'Excuse",
];

const RULES: [&str; 2] = [
    "Aim|The highest bidder, the taker, plays against the others, and
|needs 56, 51, 41 or 36 points with 0, 1, 2 or 3 oudlers.
Points|Oudler or king 4.5, queen 3.5, knight 2.5, jack 1.5, any other
|card 0.5. That makes 91.
Bids|Prise ×1 and Garde ×2: take the chien, and discard as many
|cards, but no king or oudler. Garde sans ×4: the chien is
|yours, unseen. Garde contre ×6: it is the defence's.
Five|The taker calls a king, whose holder is a secret partner.
Play|Follow suit. If you cannot, trump. A trump must beat the best
|one in the trick if it can. The Excuse can be played on any
|trick and does not win; you keep it, except in the last trick.
Score|(25 + the margin) × the bid, from or to each defender.
Bonus|Petit au bout, the petit in the last trick: 10 × the bid.
|Poignée, many trumps shown: 20, 30 or 40 to the winners.
|Chelem, every trick: 200; if announced, 400 or -200.",
    "But|La plus forte enchère prend, et joue contre les autres. Il lui
|faut 56, 51, 41 ou 36 points avec 0, 1, 2 ou 3 bouts.
Points|Bout ou roi 4,5, dame 3,5, cavalier 2,5, valet 1,5, toute autre
|carte 0,5. Soit 91 en tout.
Contrats|Prise ×1 et Garde ×2 : on prend le chien et on écarte autant
|de cartes, ni roi ni bout. Garde sans ×4 : le chien reste
|caché, à l'attaque. Garde contre ×6 : il va à la défense.
À cinq|Le preneur appelle un roi ; qui le détient joue avec lui.
Jeu|Il faut fournir, sinon couper, et monter à l'atout si on peut.
|L'Excuse se joue sur tout pli sans le gagner ; on la garde,
|sauf au dernier pli.
Marque|(25 + gain ou perte) × le contrat, par défenseur.
Primes|Petit au bout, le petit au dernier pli : 10 × le contrat.
|Poignée, des atouts montrés : 20, 30 ou 40 au camp gagnant.
|Chelem, tous les plis : 200 ; annoncé, 400 ou -200.",
];

impl Page<'_, '_> {
    pub fn help(&mut self, area: Rect) {
        self.sheet_of_text(self.lang.pick("Keys", "Touches"), KEYS, area);
    }

    pub fn rules(&mut self, area: Rect) {
        self.sheet_of_text(self.lang.pick("The rules", "Les règles"), RULES, area);
    }

    fn sheet_of_text(&mut self, title: &str, [english, french]: [&'static str; 2], area: Rect) {
        let lines = self.lang.pick(english, french).lines().map(|line| {
            let (lead, rest) = line.split_once('|').unwrap_or_default();
            Line::from(vec![format!("{lead:10}").bold().fg(GOLD), rest.into()])
        });
        let text: Text<'_> = lines.collect();
        let inner = self.panel(centre(area, 80, 22), title);
        let height = text.height() as u16;
        self.put(text, centre(inner, inner.width, height));
    }
}
