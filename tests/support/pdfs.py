"""Make small PDFs with links."""

from io import BytesIO

from pypdf import PdfWriter
from pypdf.annotations import Link
from pypdf.generic import ByteStringObject, NameObject, TextStringObject


def pdf(*pages, destinations=(), password=None):
    """Each page is a list of the addresses that it links to, as text or as the bytes to write."""
    writer = PdfWriter()
    for number, urls in enumerate(pages):
        writer.add_blank_page(200, 200)
        for url in urls:
            link = Link(rect=(0, 0, 50, 20), url="/")
            link["/A"][NameObject("/URI")] = ByteStringObject(url) if isinstance(url, bytes) else TextStringObject(url)
            writer.add_annotation(number, link)
    for name in destinations:
        writer.add_named_destination(name, 0)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    writer.write(content := BytesIO())
    return content.getvalue()
