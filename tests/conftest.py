pytest_plugins = [
    "tests.support.documents",
    "tests.support.stores",
    "tests.support.serving",
    "tests.support.scheduling",
    "tests.support.web",
    "tests.support.scanning",
]
