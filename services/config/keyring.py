"""The keys in a home.

keys/signing.pem   the private key that new boards start with
keys/*.retired     other private keys that some board still signs with
keys/*.pub         every public key to trust
"""

from contextlib import suppress
from pathlib import Path

from scorekeeper.events.errors import BadConfig
from scorekeeper.events.proof.signing import PrivateKey, PublicKey, Trust
from scorekeeper.services.config.home import prepare, write_atomically
from scorekeeper.services.config.settings import Settings


class Keyring:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.folder = settings.home / "keys"
        self.signing_path = Path(settings.get("SIGNING_KEY") or self.folder / "signing.pem")
        self._loaded: dict[str | None, PrivateKey] = {}

    def prepare(self, *, may_create: bool) -> None:
        """Make the first signing key of a new home. Of several processes, all end up with the same one.

        A key that has been lost is never replaced: a new one could not carry on the boards that the old one signed.
        """
        prepare(str(self._settings.home))
        self.folder.mkdir(mode=0o700, exist_ok=True)
        # A home may come with a .gitignore of its own, so the keys do not rely on that one.
        if not (self.folder / ".gitignore").exists():
            write_atomically(str(self.folder / ".gitignore"), "*\n")
        is_new = may_create and not self._settings.get("SIGNING_KEY") and not any(self.folder.glob("*.pub"))
        if is_new and not self.signing_path.exists():
            write_atomically(str(self.signing_path), PrivateKey().pem(), mode=0o600, replace=False)
        with suppress(BadConfig):  # Reading needs no private key, and signing reports it.
            public = self.private_key(None).public
            if not self.public_path(public).exists():
                write_atomically(str(self.public_path(public)), public.pem())

    def public_path(self, key: PublicKey) -> Path:
        return self.folder / f"{key.id.partition(':')[2]}.pub"

    def private_key(self, key_id: str | None) -> PrivateKey:
        """The key with that id, or with None the one that new boards start with."""
        if key_id not in self._loaded:
            self._load()
        if key_id not in self._loaded:
            raise BadConfig(
                f"a board is signed with {key_id}, but that private key is not in {self.signing_path.parent}"
            )
        return self._loaded[key_id]

    def _load(self) -> None:
        self._loaded[None] = _read_private(self.signing_path)
        others = [_read_private(path) for path in sorted(self.signing_path.parent.glob("*.retired"))]
        self._loaded |= {key.public.id: key for key in [self._loaded[None], *others]}

    def replace_signing_key(self) -> PublicKey:
        """The old key is kept beside the new one, for each board signs its own hand-over with it."""
        old, new = self.private_key(None), PrivateKey()
        write_atomically(
            str(self.signing_path.with_name(self.public_path(old.public).stem + ".retired")), old.pem(), mode=0o600
        )
        write_atomically(str(self.public_path(new.public)), new.public.pem())
        write_atomically(str(self.signing_path), new.pem(), mode=0o600)
        self._loaded.clear()
        return new.public

    def trust(self) -> Trust:
        """The home's public keys, and those in SCOREKEEPER_PUBLIC_KEY (files or hex, with commas between)."""
        named = [each for each in (self._settings.get("PUBLIC_KEY") or "").split(",") if each.strip()]
        return Trust(lambda: map(read_public, [*map(str, sorted(self.folder.glob("*.pub"))), *named]))

    def mirrors_trust(self) -> Trust:
        """For a gateway's receipts. The key that `init` made here is not the gateway's, so by itself it is no test."""
        trust = self.trust()
        with suppress(BadConfig):
            self._load()
        is_given = self._settings.get("PUBLIC_KEY") or trust.keys.keys() - self._loaded.keys()
        return trust if is_given else Trust()

    def signers_trust(self) -> Trust:
        """Also the public halves of the private keys, which may be all that a notary is given."""

        def load() -> list[PublicKey]:
            with suppress(BadConfig):  # Signing reports it.
                self._load()
            return [*self.trust().keys.values(), *(key.public for key in self._loaded.values())]

        return Trust(load)


def read_public(path_or_key: str) -> PublicKey:
    path = Path(path_or_key.strip())
    try:
        inline = "-----" in path_or_key or not path.exists()
        return PublicKey.parse(path_or_key if inline else path.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        shown = "the key given" if "-----" in path_or_key else path_or_key[:200]
        raise BadConfig(f"{shown} is not an Ed25519 public key (PEM or hex), nor a file that holds one") from None


def _read_private(path: Path) -> PrivateKey:
    try:
        return PrivateKey.parse(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise BadConfig(
            f"the signing key {path} is missing. Restore it from a backup: until then turns are kept, "
            "but get no receipt. For a new home, run `scorekeeper init`"
        ) from None
    except (OSError, ValueError) as error:
        raise BadConfig(f"cannot use the signing key at {path}: {error}") from None
