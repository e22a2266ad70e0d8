pytest_plugins = [
    "tests.support.scanning",
    "tests.support.documents",
    "tests.support.stores",
    "tests.support.serving",
    "tests.support.scheduling",
    "tests.support.slack",
    "tests.support.web",
]
