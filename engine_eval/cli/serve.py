"""`engine-eval serve`"""

from pathlib import Path
from typing import Annotated

import typer

from engine_eval.common.extras import require


def serve(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="An export, or its evidence folder.")
    ],
) -> None:
    """Offer search and read over an export, as an MCP server on standard input and output."""
    require("ask", "mcp")
    from engine_eval.ask.case.evidence import read_evidence
    from engine_eval.ask.case.suite import EVIDENCE
    from engine_eval.ask.servers.mcp import mcp_server
    from engine_eval.ask.servers.tools import SearchIndex, Tools

    evidence = read_evidence(folder / EVIDENCE if (folder / EVIDENCE).is_dir() else folder)
    mcp_server(Tools(SearchIndex(evidence))).run("stdio")
