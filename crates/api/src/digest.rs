//! Content hashes.

use serde::{Deserialize, Serialize};
use sha2::Digest as _;

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    let mut hasher = Hasher::sha256();
    // A browser switches to optimized code only between calls.
    bytes.as_ref().chunks(1 << 14).for_each(|piece| hasher.update(piece));
    hasher.finish()
}

/// What a file must hash to. The hub gives SHA-256 for large files and git's id for small ones.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Digest {
    Sha256(String),
    GitBlob(String),
}

impl Digest {
    pub fn hex(&self) -> &str {
        let (Self::Sha256(hex) | Self::GitBlob(hex)) = self;
        hex
    }

    /// A hasher of this digest's kind, for a file of `size` bytes.
    pub fn hasher(&self, size: u64) -> Hasher {
        match self {
            Self::Sha256(_) => Hasher::sha256(),
            Self::GitBlob(_) => Hasher::Sha1(sha1::Sha1::new_with_prefix(format!("blob {size}\0"))),
        }
    }
}

pub enum Hasher {
    Sha256(sha2::Sha256),
    Sha1(sha1::Sha1),
}

impl Hasher {
    pub fn sha256() -> Self {
        Self::Sha256(sha2::Sha256::new())
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Sha256(hasher) => hasher.update(bytes),
            Self::Sha1(hasher) => hasher.update(bytes),
        }
    }

    pub fn finish(self) -> String {
        match self {
            Self::Sha256(hasher) => hex::encode(hasher.finalize()),
            Self::Sha1(hasher) => hex::encode(hasher.finalize()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_git_blob_hashes_as_git_hash_object_does() {
        let mut hasher = Digest::GitBlob(String::new()).hasher(6);
        hasher.update(b"hello\n");
        assert_eq!(hasher.finish(), "ce013625030ba8dba906f756967f9e9ca394464a");
    }
}
