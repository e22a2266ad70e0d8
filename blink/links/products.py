"""What blink knows of particular products. All other rules go by what a page says about itself."""

import re

import re2

_ANY_BYTES = re2.Options()
_ANY_BYTES.encoding = re2.Options.Encoding.LATIN1

# Bot challenges.
CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated", "sg-captcha")
CHALLENGE_MARKUP = re2.compile(  # tried on whole pages, where it takes a tenth of the time of `re`
    b"|".join(
        (
            rb"""<script[^>]+id=["']?anubis_(?:challenge|version)""",  # Anubis
            rb"window\._cf_chl_opt",  # Cloudflare
            rb"<(?:script|iframe)[^>]+captcha-delivery\.com/",  # DataDome
            rb"""<div[^>]+id=["']?px-captcha""",  # HUMAN
            rb"<iframe[^>]+_Incapsula_Resource\?(?:CWUDNSAI|SWUDNSAI)",  # Imperva
            rb"<form[^>]+/errors/validateCaptcha|<!--[^>]*api-services-support@amazon\.com",  # Amazon
            rb"AwsWafIntegration\.(?:checkForceRefresh|saveReferrer)",  # AWS WAF
            rb"<script[^>]+/\.well-known/ddos-guard/",  # DDoS-Guard
            rb"sucuri_cloudproxy_js",  # Sucuri
            rb"""<div[^>]+id=["']?sec-if-cpt-container""",  # Akamai
            rb"<script[^>]+/\.well-known/\.git\.gammaspectra\.live/",  # go-away
        )
    ),
    _ANY_BYTES,
)

# Cloudflare hides an e-mail address behind this path. A script restores it, and the path itself gives 404.
HIDDEN_EMAIL_PATH = "/cdn-cgi/l/email-protection"
# It also hides a link to this path in each page, and records the crawlers that follow it.
DECOY_PATH = "/cdn-cgi/content"

# MediaWiki adds this to a link to a page that nobody has written.
UNWRITTEN_PAGE = re.compile(r"[?&]redlink=1(?:[&#]|$)")
# Its skin links to the talk, user, category and message pages, which need never be written.
OPTIONAL_WIKI_PAGE = re.compile(
    r"(?i)[?&]title=(?:[^&:]*(?:talk|dis[ck]us|overleg)[^&:]*|user|benutzer|utilisateur|usuario"
    r"|[ck]at(?:e|%C3%A9)gor[^&:]*|mediawiki):"
)

# Its "What links here" and lists of changes work, and have status 404, when they are empty.
EMPTY_TOOL_RESULT = re.compile(rb"<body[^>]+\bmw-special-(?:Whatlinkshere|Recentchanges)")

# Video hosts whose pages have status 200 for a removed video, and whose oEmbed endpoint has 400 or 404.
# The pattern finds a video's id; the endpoint is on the link's own host.
VIDEO_HOSTS = (
    (
        re.compile(
            r"https?://(?:www\.|m\.)?youtube\.com(?::\d+)?/(?:watch\?(?:.*&)?v=|embed/|shorts/|live/)([\w-]{11})(?![\w-])"
        ),
        "/oembed?format=json&url=https%3A//www.youtube.com/watch%3Fv%3D{}",
    ),
    (
        re.compile(r"https?://(?:www\.)?dailymotion\.com(?::\d+)?/(?:embed/)?video/(\w+)"),
        "/services/oembed?url=https%3A//www.dailymotion.com/video/{}",
    ),
)
NOT_A_VIDEO_ID = ("videoseries", "live_stream")  # YouTube's words for a playlist and a channel's stream

# Site generators that build every page whole, and the folders in which they put their own scripts.
PRERENDERING_GENERATORS = re.compile("(?:VitePress|VuePress|Docusaurus|Starlight)\\b")
# Those built on Vue leave an empty comment wherever something is to be drawn only in the browser.
VUE_GENERATORS = re.compile("(?:VitePress|VuePress)\\b")
VUE_GAP = re.compile(r"<!---->|<!--\[--><!--\]-->")
BUNDLE_FOLDERS = re.compile(r"/(?:assets|_astro)/(?:js/|chunks/)?[^/]+\.js$")

# Libraries that do nothing unless another script calls them, and Sphinx's scripts, which add only links to headings.
LINK_FREE_SCRIPTS = re.compile(
    r"/(?:jquery(?:-migrate)?|underscore|lodash)(?:-[\d.]+)?(?:\.slim)?(?:[.-]min)?\.js$"
    r"|/_static/(?:doctools|sphinx_highlight|_sphinx_javascript_frameworks_compat|searchtools|language_data)\.js$"
    r"|/searchindex\.js$"
)

# Sphinx's search page loads this. Its own scripts add links only to the results of a query.
SEARCH_PAGE_SCRIPT = "_static/searchtools.js"
