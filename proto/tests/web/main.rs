//! The web port in memory. The client's side of each WebSocket is tungstenite's.

mod crowd;
mod half_close;
mod http;
mod idle;
mod site;
mod standards;
mod websocket;
