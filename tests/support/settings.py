"""Change the settings of the job `site` as a browser or a script does."""

import json
import re

PAGE, API = "/dashboard/results/site/settings", "/api/results/jobs/site/settings"


def send(client, path, body):
    token = re.search(r'name="csrf_token" value="(\w+)"', client.get("/auth/login").text)[1]
    content = body if isinstance(body, bytes) else json.dumps(body)
    response = client.call("POST", path, content, Content_Type="application/json", X_CSRF_Token=token)
    return response.status, json.loads(response.text)


def change(client, settings):
    return send(client, API, {"version": client.json(API)["version"], "settings": settings})


def form_of(client, path=PAGE, form="#settings"):
    """The fields that a browser would send for a form."""
    from selectolax.lexbor import LexborHTMLParser

    fields = {}
    for node in LexborHTMLParser(client.get(path).text).css(f"{form} :is(input, select, textarea)"):
        about = node.attributes
        if node.tag == "select":
            fields[about["name"]] = (node.css_first("[selected]") or node.css_first("option")).attributes["value"] or ""
        elif "disabled" not in about and (about.get("type") != "checkbox" or "checked" in about):
            fields[about["name"]] = node.text() if node.tag == "textarea" else about.get("value") or ""
    return fields
