"""One module for each change of the schema, named `v<number>_<what>`, with an `upgrade(op)` of Alembic operations.

`scripts/new-migration` writes them. They are found by import, not in a folder, and so also in a zipped egg.
"""
