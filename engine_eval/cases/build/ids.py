"""The ids of a Case's Exhibits, Subjects and Notes."""

from collections.abc import Iterable

from blake3 import blake3


class Ids:
    """Makes ids, as in `ids("page", name)`.

    They are the same for the same material, and reveal nothing of the name.
    """

    def __init__(self, material: Iterable[bytes]) -> None:
        digest = blake3()
        for data in material:
            digest.update(blake3(data).digest())
        self._key = digest.digest()

    def __call__(self, kind: str, name: object) -> str:
        return blake3(f"{kind}:{name}".encode("utf-8", "surrogateescape"), key=self._key).hexdigest(
            10
        )

    def signing_secret(self) -> bytes:
        """The key that signs the Manifest.

        It too comes from the material, so that builds are reproducible.
        """
        return blake3(b"manifest", key=self._key).digest()
