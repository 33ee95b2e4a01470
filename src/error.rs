//! Bad input, in words.

use std::fmt;

/// What is wrong with a caller's data or settings. Python sees it as a `ValueError`.
#[derive(Debug, Clone, PartialEq)]
pub struct Error(pub String);

pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Returns an [`Error`] with this message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Error(format!($($message)+)).into());
        }
    }};
}

/// The option called `name`, or an error that lists the names that `setting` takes.
pub fn choose<T: Copy>(setting: &str, name: &str, options: &[(&str, T)]) -> Result<T> {
    match options.iter().find(|(known, _)| *known == name) {
        Some(&(_, option)) => Ok(option),
        None => {
            let names: Vec<String> =
                options.iter().map(|(known, _)| format!("'{known}'")).collect();
            Err(Error(format!("{setting} must be one of {}, not '{name}'", names.join(", "))))
        }
    }
}
