"""The links and anchors of a PDF on disk."""

from blink.documents.files.addresses import Resolver, url_of
from blink.documents.reading.document import Document, Publishing
from blink.errors import UnreadablePdf
from blink.extract.pdf import pdf_outline, pdf_sources, read_pdf


def fill_from_pdf(document: Document, content: bytes, publishing: Publishing) -> None:
    file = document.file
    try:
        found = read_pdf(content)
    except UnreadablePdf as problem:
        document.problems.append(f"the PDF {problem}")
        return
    own_url, resolver = url_of(file.path), Resolver(file.path, file.root, publishing.site_url)
    document.anchors = pdf_outline(found, own_url).anchors
    for target, source in pdf_sources(found, own_url).items():
        key = resolver.url_for(target if source.href.lower().startswith("www.") else source.href)
        document.links.setdefault(key, source.href)
        document.positions.setdefault(key, [source._replace(page=file.shown, title="")])
