"""Homes with the same two keys, so that every world signs the same bytes."""

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from scorekeeper.events.proof.signing import PrivateKey
from scorekeeper.services.config.keyring import Keyring
from scorekeeper.services.config.settings import Settings

FIRST_KEY, SECOND_KEY = (PrivateKey(Ed25519PrivateKey.from_private_bytes(bytes([each]) * 32)) for each in (1, 2))
PRIVATE_FILES = {"signing.pem": FIRST_KEY, "second.retired": SECOND_KEY}


def key_for(key_id):
    return SECOND_KEY if key_id == SECOND_KEY.public.id else FIRST_KEY


def new_home(folder):
    keyring = Keyring(settings := Settings(folder))
    keyring.folder.mkdir(parents=True)
    restore_keys(settings)
    return settings


def restore_keys(settings):
    keyring = Keyring(settings)
    for name, key in PRIVATE_FILES.items():
        (keyring.folder / name).write_text(key.pem())
        keyring.public_path(key.public).write_text(key.public.pem())


def lose_key(settings, draw):
    (Keyring(settings).folder / draw.choice(list(PRIVATE_FILES))).unlink(missing_ok=True)
