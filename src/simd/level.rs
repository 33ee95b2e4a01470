//! Which vector instructions to use, decided at run time.

use super::Level;
use crate::error::{Result, choose};

/// Every level that this CPU can run, narrowest first.
pub fn available_levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = [
        ("sse2", best.as_sse2().map(Level::Sse2)),
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("avx512", best.as_avx512().map(Level::Avx512)),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [(if cfg!(target_arch = "aarch64") { "neon" } else { "portable" }, Some(best))];
    levels.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
}

/// The widest level, or the one that the variable `TINYEVO_SIMD` names.
pub fn chosen_level() -> Result<(&'static str, Level)> {
    let levels = available_levels();
    match std::env::var("TINYEVO_SIMD") {
        Ok(name) if !name.is_empty() => {
            let options: Vec<_> = levels.iter().map(|&level| (level.0, level)).collect();
            choose("TINYEVO_SIMD on this CPU", &name, &options)
        }
        _ => Ok(levels[levels.len() - 1]),
    }
}
