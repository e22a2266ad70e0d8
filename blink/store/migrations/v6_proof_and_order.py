"""Each page's size and confirmation, each run's place in the order of events, and why an alert was closed."""

import sqlalchemy as sa
from alembic.operations import Operations


def upgrade(op: Operations) -> None:
    with op.batch_alter_table("alerts", schema=None) as batch_op:
        batch_op.add_column(sa.Column("closed_as", sa.Text(), nullable=True))

    with op.batch_alter_table("runs", schema=None) as batch_op:
        batch_op.add_column(sa.Column("as_of", sa.BigInteger(), nullable=True))
        batch_op.add_column(sa.Column("applied_at", sa.BigInteger(), nullable=True))

    with op.batch_alter_table("site_pages", schema=None) as batch_op:
        batch_op.add_column(sa.Column("size", sa.Integer(), nullable=True))
        batch_op.add_column(sa.Column("is_confirmed", sa.Boolean(), nullable=True))

    op.execute("UPDATE runs SET as_of = started_at, applied_at = finished_at")
