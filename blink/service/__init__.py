"""The batch check service, apart from its routes: settings, cache, proxies and counts."""
