pytest_plugins = ["tests.support.documents", "tests.support.stores", "tests.support.web", "tests.support.scanning"]
