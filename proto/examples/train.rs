//! Makes the tarot bots' weights again, byte for byte, for the table sizes given or for all three:
//! `cargo run --release -p oudler-proto --example train -- 4`

use oudler_proto::tarot::bot;
use oudler_proto::tarot::rules::Players;

const DEALS: u32 = 1_200_000;
const SEED: u64 = 1;

fn main() -> std::io::Result<()> {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    for players in Players::ALL {
        if wanted.is_empty() || wanted.contains(&players.to_string()) {
            let path =
                format!("{}/src/tarot/bot/weights/{players}.bin", env!("CARGO_MANIFEST_DIR"));
            println!("learning {path} from {DEALS} deals, which takes a few minutes");
            std::fs::write(path, bot::train(players, DEALS, SEED))?;
        }
    }
    Ok(())
}
