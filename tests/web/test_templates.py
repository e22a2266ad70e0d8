from blink.web.templating import templates


def test_no_line_of_a_template_is_longer_than_a_line_of_code():
    sources = {name: templates.loader.get_source(templates, name)[0] for name in templates.list_templates()}

    assert [name for name, text in sources.items() if max(map(len, text.splitlines())) > 120] == []
