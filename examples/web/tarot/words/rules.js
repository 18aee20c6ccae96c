/** The short page of rules: each section is its title, then its paragraphs. */
export const RULES = {
  en: [
    [
      "The aim",
      "One player, the taker, plays against the others and must win enough card points in tricks. How many depends on the oudlers that the taker ends with: the 1 of trumps (the petit), the 21 and the Excuse, which have gold bands here.",
      "With no oudler the taker needs 56 of the 91 points; with one, 51; with two, 41; with three, 36.",
    ],
    [
      "The cards",
      "Each suit runs from the 1 up to the 10, then jack (J), knight (C), queen (Q) and king (K). The 21 trumps beat them all.",
      "An oudler or a king is worth 4½ points, a queen 3½, a knight 2½, a jack 1½, and any other card ½.",
    ],
    [
      "The bids",
      "Each player speaks once, to pass or to bid higher. In a prise (×1) or a garde (×2) the taker shows the chien, takes it, and puts as many cards aside: no king, no oudler, and trumps only if nothing else will do. In a garde sans (×4) the unseen chien counts for the taker, and in a garde contre (×6) for the defence.",
      "With five players the taker first calls a king. Whoever holds it is a secret partner.",
    ],
    [
      "The play",
      "Follow suit if you can. If not, play a trump. A trump must beat the highest one in the trick, if you have one that does. The highest trump wins the trick, or else the highest card of the suit led.",
      "The Excuse can be played at any time. It wins no trick but stays with its side, unless it is kept for the last one.",
    ],
    [
      "The score",
      "The contract is worth 25 plus the points by which it was made or lost, times the bid’s factor. Each defender pays that to the attack, or gets it.",
      "Petit au bout: 10 times the factor, for winning the last trick with the petit in it.",
      "Poignée: 20, 30 or 40 to the side that wins, if a player shows 10, 13 or 15 trumps before their first card (13, 15 or 18 with three players; 8, 10 or 13 with five).",
      "Chelem: 200 for taking every trick. Announced beforehand, it is worth 400, and costs 200 if it fails.",
    ],
  ],
  fr: [
    [
      "Le but",
      "Un joueur, le preneur, affronte les autres et doit réunir assez de points dans ses plis. Le seuil dépend des bouts, ou oudlers, qu’il a en fin de donne : le 1 d’atout (le petit), le 21 et l’Excuse, ici à bandeaux dorés.",
      "Sans bout, il lui faut 56 des 91 points ; avec un bout, 51 ; avec deux, 41 ; avec trois, 36.",
    ],
    [
      "Les cartes",
      "Chaque couleur va du 1 au 10, puis valet (V), cavalier (C), dame (D) et roi (R). Les 21 atouts l’emportent sur toutes.",
      "Un bout ou un roi vaut 4,5 points, une dame 3,5, un cavalier 2,5, un valet 1,5 et toute autre carte 0,5.",
    ],
    [
      "Les enchères",
      "Chacun parle une fois, pour passer ou surenchérir. Sur une prise (×1) ou une garde (×2), le preneur montre le chien, le prend et écarte autant de cartes : ni roi ni bout, et des atouts seulement faute de mieux. Sur une garde sans (×4), le chien reste caché et compte pour lui ; sur une garde contre (×6), pour la défense.",
      "À cinq, le preneur appelle d’abord un roi. Qui le détient devient son partenaire, en secret.",
    ],
    [
      "Le jeu de la carte",
      "Il faut fournir la couleur demandée et, à défaut, couper. À l’atout, il faut monter si on le peut. Le plus fort atout remporte le pli ; sans atout, la plus forte carte de la couleur demandée.",
      "L’Excuse se joue à tout moment. Elle ne remporte pas le pli mais reste à son camp, sauf au dernier pli.",
    ],
    [
      "La marque",
      "Le contrat vaut 25, plus les points de gain ou de chute, le tout multiplié par le coefficient de l’enchère. Chaque défenseur paie cette somme à l’attaque, ou la reçoit.",
      "Petit au bout : 10 fois le coefficient, au camp qui remporte le dernier pli si le petit s’y trouve.",
      "Poignée : 20, 30 ou 40 au camp gagnant, si un joueur montre 10, 13 ou 15 atouts avant sa première carte (13, 15 ou 18 à trois ; 8, 10 ou 13 à cinq).",
      "Chelem : 200 pour avoir fait tous les plis. Annoncé, il vaut 400, et coûte 200 s’il échoue.",
    ],
  ],
};
