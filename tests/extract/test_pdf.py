"""Links in and to PDFs."""

from io import BytesIO

import pikepdf
import pytest

from blink.extract import pdf as pdf_module
from tests.support.pdfs import pdf
from tests.support.web import Answer, file, links


def test_the_links_of_the_sites_own_pdfs_are_checked_with_their_page(site, other, scan):
    site.page("/", links("/rules.pdf", "/plain.pdf", other.add("/theirs.pdf", file("application/pdf", pdf(["/x"])))))
    site.add("/rules.pdf", file("application/pdf", pdf([site.page("/only-here")], [], [other.url("/lost")])))
    site.add("/plain.pdf", file("application/octet-stream", pdf(["gone.html"], password="")))

    scanned = scan(site)

    sources = {url: (scanned.links[url].sources[0].page, scanned.links[url].sources[0].lines) for url in scanned.broken}
    assert sources == {
        other.url("/lost"): (site.url("/rules.pdf"), "page 3"),
        site.url("/gone.html"): (site.url("/plain.pdf"), "page 1"),
    }
    assert (site.hits["/only-here"], scanned.stats.pages) == (1, 3)


@pytest.mark.parametrize("host", ["site", "other"])
def test_pages_and_destinations_are_checked(site, scan, host, request):
    url = request.getfixturevalue(host).add("/a.pdf", file("application/pdf", pdf([], [], destinations=["intro"])))
    good, bad = ["page=2", "intro", "nameddest=intro", "zoom=50", "page=1&view=Fit"], ["page=3", "nameddest=outro"]
    site.page("/", links(url, *(f"{url}#{fragment}" for fragment in good + bad)))

    assert scan(site).faults == {f"{url}#{fragment}": "missing_fragment" for fragment in bad}


@pytest.mark.parametrize(
    ("response", "said"),
    [
        (file("application/pdf", pdf(["/x"], password="secret")), "needs a password"),
        (file("application/pdf", pdf(["/x"]).partition(b"%%EOF")[0]), "has no end mark"),
        (Answer(200, b"", {"Content-Type": "application/pdf", "Content-Length": 10**9}), "larger than 30 MB"),
    ],
)
def test_a_pdf_that_cannot_be_read_gets_a_note_and_no_blame(site, scan, response, said):
    site.page("/", links(site.add("/a.pdf", response) + "#page=9"))

    scanned = scan(site)

    assert (scanned.faults, scanned.incomplete, [said in note for note in scanned.stats.notes]) == ({}, [], [True])


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1", "utf-16"])
def test_an_address_with_an_accent_is_read_in_each_encoding(encoding):
    content = pdf_module.read_pdf(pdf(["/Bézier".encode(encoding)]))

    assert pdf_module.pdf_outline(content, "http://b.test/").links == ("http://b.test/B%C3%A9zier",)


def test_a_pdf_that_takes_too_long_costs_only_its_own_links(monkeypatch):
    slow = pdf(*[["/x"] * 20] * 100)
    monkeypatch.setattr(pdf_module, "MAX_SECONDS", 0.001)
    with pytest.raises(pdf_module.UnreadablePdf, match="took more than"):
        pdf_module.read_pdf(slow)
    monkeypatch.undo()

    assert pdf_module.pdf_outline(pdf_module.read_pdf(pdf(["www.a.test"])), "http://b.test/").links == (
        "http://www.a.test/",
    )


def test_a_job_does_not_download_an_unchanged_pdf_again(site, job_folder):
    content = pdf([site.url("/gone")])
    headers = {"Content-Type": "application/pdf", "ETag": '"1"'}
    site.add(
        "/a.pdf",
        lambda seen: Answer(304, b"", headers) if "if-none-match" in seen.headers else Answer(200, content, headers),
    )
    site.page("/", links("/a.pdf#page=2"))
    job_folder.write(site.url())

    first, second = ({url: finding.reason for url, finding in job_folder.crawl().items()} for _ in range(2))

    assert (
        first
        == second
        == {site.url(): None, site.url("/a.pdf#page=2"): "missing_fragment", site.url("/gone"): "not_found"}
    )
    assert ["if-none-match" in seen.headers for seen in site.requests if seen.path == "/a.pdf"] == [False, True]


def test_links_to_other_pdfs_and_a_base_address():
    def link(**action):
        return pikepdf.Dictionary(Subtype=pikepdf.Name.Link, A=pikepdf.Dictionary(**action))

    document, remote = pikepdf.new(), pikepdf.Name.GoToR
    document.Root.URI = pikepdf.Dictionary(Base="https://else.test/docs/")
    document.add_blank_page().Annots = [
        link(S=pikepdf.Name.URI, URI="faq.html"),
        link(S=remote, F="part #2.pdf"),
        link(S=remote, F=pikepdf.Dictionary(UF="../annex.pdf")),
        link(S=pikepdf.Name.Launch, F="setup.exe"),
    ]
    document.save(saved := BytesIO())

    assert pdf_module.pdf_outline(pdf_module.read_pdf(saved.getvalue()), "http://b.test/files/a.pdf").links == (
        "https://else.test/docs/faq.html",
        "http://b.test/files/part%20%232.pdf",
        "http://b.test/annex.pdf",
    )
