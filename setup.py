"""scrapyd-deploy builds its egg through this file. The metadata is in setup.cfg."""

from setuptools import setup

setup()
