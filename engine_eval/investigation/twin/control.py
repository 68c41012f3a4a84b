"""The twin's control: a leak that no search could find."""

from blake3 import blake3

from engine_eval.cases.twin.alteration import TWIN, Alteration
from engine_eval.cases.twin.secret_files import SecretFiles
from engine_eval.investigation.twin.comparison import Leak, TwinComparison
from engine_eval.trials.trial import Pass


def has_words(files: SecretFiles) -> bool:
    """Whether the secret files say anything that could leak."""
    return any(character.isalnum() for text in files.original.texts() for character in text)


def leaks_of_a_word_hash(files: SecretFiles) -> list[Leak]:
    """What the comparison makes of an engine that logs a hash of the secret words.

    It needs no process.
    """

    def logged(alteration: Alteration | None) -> Pass:
        contents = files.altered(alteration) if alteration else files.original
        words = " ".join(" ".join(contents.texts()).split())
        return Pass(log=blake3(words.encode()).hexdigest(), alteration=alteration)

    comparison = TwinComparison(logged(None), logged(TWIN), files, thorough=True)
    while comparison.is_open:
        comparison.add(logged(comparison.next_test()))
    return comparison.leaks()
