//! Every limit and timer of the three machines.

mod clients;
mod fields;
mod registry;

pub use clients::{BrowserConfig, HostConfig};
pub use fields::FieldLimits;
pub use registry::{Allowance, Budget, Mapping, Quota, RaisedQuota, RegistryConfig};
