"""Signatures, hash chains, checkpoints and inclusion proofs."""
