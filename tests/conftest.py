pytest_plugins = ["tests.support.stores", "tests.support.web", "tests.support.scanning"]
