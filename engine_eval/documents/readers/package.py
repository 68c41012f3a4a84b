"""Opens the ZIP archives of XML that office files are, within the limits on expansion.

Elements are known by their local names alone, so Strict and Transitional Open XML read alike.
"""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from engine_eval.documents.limits import check_expansion, count_expanded
from engine_eval.documents.model import Unreadable

ENCRYPTED = "it is encrypted; save a copy without a password"
_OLE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")


def local(element: Element) -> str:
    """The element's name, without its namespace."""
    return element.tag.rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str | None:
    """The value of an attribute that is in some namespace."""
    ending = "}" + name
    attributes = () if element is None else element.items()
    return next((value for key, value in attributes if key.endswith(ending)), None)


@dataclass(frozen=True)
class Relationship:
    """A link from one part to another."""

    id: str
    # The last word of its type, such as "footnotes".
    kind: str
    part: str


class Package:
    """One archive."""

    def __init__(self, file: IO[bytes]) -> None:
        if file.read(len(_OLE)) == _OLE:
            if _ENCRYPTED_STREAM in file.read():
                raise Unreadable(ENCRYPTED)
            raise Unreadable(
                "it has the wrong extension: it is an older Office file, such as DOC or XLS"
            )
        self.size = file.seek(0, io.SEEK_END)
        self._archive = zipfile.ZipFile(file)
        self.members = self._archive.infolist()
        # The names of parts ignore letter case.
        self._members = {each.filename.replace("\\", "/").lower(): each for each in self.members}
        expanded = sum(member.file_size for member in self.members)
        check_expansion(self.size, expanded)
        count_expanded(expanded)

    @property
    def parts(self) -> list[str]:
        """The name of each member, in lower case."""
        return list(self._members)

    def open(self, part: str) -> IO[bytes]:
        """The member of this name."""
        return self.open_member(self._members[part.lower()])

    def read(self, part: str) -> bytes:
        """All of a member's bytes."""
        with self.open(part) as member:
            return member.read()

    def open_member(self, member: zipfile.ZipInfo) -> IO[bytes]:
        """A member, which gives no more bytes than the archive declares."""
        if member.flag_bits & 1:
            raise Unreadable(ENCRYPTED)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Unreadable("it is compressed by a method that its format does not allow")
        check_expansion(member.compress_size, member.file_size)
        return self._archive.open(member)

    def open_xml(self, part: str) -> IO[bytes]:
        """A member that declares no entity.

        Office programs write none, and a few can expand without end.
        """
        started: list[str] = []
        parser = expat.ParserCreate()
        parser.EntityDeclHandler = _refuse_entity
        parser.StartElementHandler = lambda name, _: started.append(name)
        with self.open(part) as member:
            size = 512
            while not started and (chunk := member.read(size)):
                parser.Parse(chunk)
                size *= 2
        return self.open(part)

    def xml(self, part: str) -> Element:
        """A member's root element."""
        with self.open_xml(part) as member:
            return ElementTree.parse(member).getroot()

    def relationships(self, part: str) -> list[Relationship]:
        """The links from a part to others in the archive. The part "" is the archive itself."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if listing.lower() not in self._members:
            return []
        links = []
        for link in self.xml(listing):
            if link.get("TargetMode") != "External":
                target = posixpath.normpath(
                    posixpath.join("/", folder, unquote(link.get("Target", "")))
                )
                links.append(
                    Relationship(
                        link.get("Id", ""), link.get("Type", "").rpartition("/")[2], target[1:]
                    )
                )
        return links

    def related(self, part: str, *kinds: str) -> Iterator[Element]:
        """The root of each part that this one links to with one of these kinds."""
        targets = dict.fromkeys(
            link.part for link in self.relationships(part) if link.kind in kinds
        )
        return map(self.xml, targets)

    def main_part(self, root_name: str, usual: str) -> tuple[str, Element]:
        """The name and root of the part that the archive is about.

        It is `usual` unless a link says otherwise.
        """
        part = next(
            (link.part for link in self.relationships("") if link.kind == "officeDocument"), usual
        )
        root = self.xml(part) if part.lower() in self._members else None
        if root is None or local(root) != root_name:
            raise Unreadable(
                f"it has the wrong extension, or is damaged: the archive holds no {root_name}"
            )
        return part, root


def _refuse_entity(*_: object) -> None:
    raise Unreadable("its XML declares entities, which could expand past any limit")
