//! The web port in memory. The client's side of each WebSocket is tungstenite's.

mod http;
mod site;
mod websocket;
