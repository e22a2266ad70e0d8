"""Each page's visible text. A body that waits for its main text has a version from the start."""

import sqlalchemy as sa
from alembic.operations import Operations


def upgrade(op: Operations) -> None:
    with op.batch_alter_table("page_texts", schema=None) as batch_op:
        batch_op.add_column(sa.Column("visible", sa.LargeBinary(), nullable=True))

    op.execute(
        "INSERT INTO page_texts (job_id, url_id, run, digest, length)"
        " SELECT job_id, url_id, run, 0, 0 FROM waiting_bodies AS body WHERE NOT EXISTS"
        " (SELECT 1 FROM page_texts AS t WHERE t.job_id = body.job_id AND t.url_id = body.url_id AND t.run = body.run)"
    )
