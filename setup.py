"""scrapyd-deploy builds its egg through this file. The metadata is in setup.cfg."""

import compileall
from py_compile import PycInvalidationMode

from setuptools import setup
from setuptools.command.bdist_egg import bdist_egg


class CompiledEgg(bdist_egg):
    """An egg whose bytecode lies beside the sources. Python reads no other from a zip file."""

    def call_command(self, name: str, **options: object) -> object:
        command = super().call_command(name, **options)
        if name == "install_lib":
            compileall.compile_dir(
                self.bdist_dir, quiet=1, legacy=True, invalidation_mode=PycInvalidationMode.UNCHECKED_HASH
            )
        return command


setup(cmdclass={"bdist_egg": CompiledEgg}, options={"install_lib": {"compile": False}})
