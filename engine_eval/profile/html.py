"""Lets a plain HTML file be stored like any other Capture."""

from blake3 import blake3


def wrap_html(page: bytes, url: str = "about:blank") -> bytes:
    """An MHTML file whose one part is this page, byte for byte."""
    # A page cannot hold its own hash, so this boundary never occurs in it.
    boundary = f"----MultipartBoundary--{blake3(page).hexdigest()[:42]}----"
    head = (
        "MIME-Version: 1.0\r\nContent-Type: multipart/related; "
        f'type="text/html";\r\n\tboundary="{boundary}"\r\n\r\n'
        f"--{boundary}\r\nContent-Type: text/html\r\nContent-Transfer-Encoding: binary\r\n"
        f"Content-Location: {url}\r\n\r\n"
    )
    return head.encode() + page + f"\r\n--{boundary}--\r\n".encode()
